"""The state of an upload, as its group's page and `tourney submit` receive it."""

from orchestrator.model.server import PENDING_STATUSES, Upload, UploadReport
from orchestrator.services.server.context import ServerContext

__all__ = ["UploadReport", "build_upload_report"]


def build_upload_report(context: ServerContext, upload: Upload) -> UploadReport:
    is_pending = upload.status in PENDING_STATUSES
    details = None if is_pending else context.state.find_check_game(upload.id)
    return UploadReport(
        upload.id,
        upload.status,
        context.state.count_pending_uploads(upload.id) + 1 if is_pending else None,
        upload.version,
        upload.was_activated,
        upload.message,
        "\n".join(dict.fromkeys(log.text for log in details.logs)).strip() if details else "",
        details is not None,
    )
