"""Every route of the OpenAPI description, with each wrong credential."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis.strategies import booleans
from schemathesis import checks

from orchestrator.model.server import Audience
from orchestrator.services.server import uploads

PUBLIC_PATHS = {"/", "/health"}
QUERY = {
    "game": "skittles",
    "filename": "player.py",
    "opponent": "house",
    "is_frozen": "true",
    "audience": "group",
    "group": "owner",
}


@pytest.fixture(scope="module")
def routes(populated_server):
    paths = populated_server.client.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths.keys() - PUBLIC_PATHS for method in paths[path]]
    assert len(routes) >= 16
    return sorted(routes)


def send_request(server, method, path, token, **options):
    """Request a resource of the group `owner`."""
    url = path.format(token=token, upload_id=1, game="skittles", number=1, game_id=server.game_id)
    content = b"x = 1" if method == "post" else None
    return server.client.request(method, url, params=QUERY, content=content, **options)


def get_token(server, audience, group=""):
    return server.context.state.get_link(Audience(audience), group).token


def get_owner_token(server, path):
    audience = path.split("/")[1]
    return get_token(server, audience, "owner" if audience == "group" else "")


def dump_state(server):
    tables = "settings", "links", "uploads", "practice_requests"
    rows = [list(map(tuple, server.context.state.execute(f"SELECT * FROM {t}"))) for t in tables]
    return rows, server.read_active_source("owner")


def test_routes_reject_missing_revoked_and_other_audiences_links(populated_server, routes):
    server, revoked_tokens = populated_server, []
    for audience, group in ("group", "revoked"), ("board", ""), ("staff", ""):
        revoked_tokens.append(get_token(server, audience, group))
        url = f"/staff/{get_token(server, 'staff')}/revoke"
        server.client.post(url, params={"audience": audience, "group": group}).raise_for_status()
    valid_tokens = {get_owner_token(server, path) for _, path in routes}
    state = dump_state(server)
    for method, path in routes:
        other_tokens = valid_tokens - {get_owner_token(server, path)}
        for token in "", "0" * 32, *revoked_tokens, *other_tokens:
            response = send_request(server, method, path, token)
            assert response.status_code == 404, (method, path, token)
            assert response.json().keys() == {"detail"}
    assert dump_state(server) == state


def test_routes_hide_resources_from_another_group(populated_server, routes):
    server = populated_server
    state, token = dump_state(server), get_token(server, "group", "outsider")
    for method, path in routes:
        if path.startswith("/group/") and not path.endswith("/uploads"):
            response = send_request(server, method, path, token)
            assert response.status_code == (200 if path == "/group/{token}" else 404), path
            assert b"owner" not in response.content
    assert dump_state(server) == state


def test_routes_serve_their_owner_without_referrer_or_caching(populated_server, routes):
    server = populated_server
    for method, path in routes:
        if method == "get":
            response = send_request(server, method, path, get_owner_token(server, path))
            assert response.status_code == 200, path
            assert response.headers["referrer-policy"] == "no-referrer"
            assert response.headers["cache-control"] == "no-store"
            assert b"opponent-secret" not in response.content


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://other.invalid"},
        {"Origin": "null"},
    ],
)
def test_routes_reject_cross_site_changes(populated_server, routes, headers):
    server, state = populated_server, dump_state(populated_server)
    for method, path in routes:
        if method != "get":
            token = get_owner_token(server, path)
            assert send_request(server, method, path, token, headers=headers).status_code == 403
    assert dump_state(server) == state


def test_game_pages_show_own_log_version_and_pseudonyms(populated_server):
    server, client = populated_server, populated_server.client
    log_page = client.read_page("opponent", f"/games/{server.game_id}/log")
    assert "opponent-secret" in log_page
    assert "owner" not in log_page + client.read_page("opponent")
    assert "owner" not in client.read_page("opponent", f"/games/{server.game_id}/replay")
    assert "Played by version 1" in client.read_page("owner", f"/games/{server.game_id}/log")


def test_api_conforms_to_openapi_description(populated_server, monkeypatch):
    server = populated_server
    monkeypatch.setattr(uploads.RateLimiter, "record_event", lambda *_: None)
    schema = schemathesis.openapi.from_url(f"{server.client.url}/openapi.json")
    strategies = [result.ok().as_strategy() for result in schema.get_all_operations()]
    checks.load_all_checks()
    names = ["not_a_server_error", "status_code_conformance", "content_type_conformance"]
    selected_checks = checks.CHECKS.get_by_names([*names, "response_schema_conformance"])
    statuses = set()

    for strategy in strategies:

        @settings(
            max_examples=5, deadline=None, database=None, suppress_health_check=list(HealthCheck)
        )
        @given(strategy, booleans())
        def send_case(case, uses_valid_game):
            if "{token}" in case.path:
                case.path_parameters["token"] = get_owner_token(server, case.path)
            for parameters in case.path_parameters, case.query:
                if uses_valid_game and "game" in (parameters or {}):
                    parameters["game"] = "skittles"
            statuses.add(case.call_and_validate(checks=selected_checks).status_code)

        send_case()
    assert {200, 204, 404} <= statuses
