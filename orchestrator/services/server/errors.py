"""The errors with which the server rejects a request."""

from http import HTTPStatus


class RequestRejectedError(Exception):
    """The message is displayed to the client, so it never contains a link or a server path."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class NotFoundError(RequestRejectedError):
    """Also raised for another group's resource, so that the two cases are indistinguishable."""

    def __init__(self, resource: str) -> None:
        super().__init__(HTTPStatus.NOT_FOUND, f"There is no such {resource}.")
