"""The review page's HTTP interface. Nothing about an entity's verdict is sent until its answer is saved."""

from collections.abc import Awaitable, Callable
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, StringConstraints

from notesieve.review.dealer import Dealer
from notesieve.review.feedback import FeedbackWriter
from notesieve.review.figures import figures_of
from notesieve.review.guard import RESPONSE_HEADERS, login_of, refusal_of
from notesieve.review.ledger import Case, Ledger
from notesieve.review.metrics import AuditedMetrics
from notesieve.shared.errors import NotesieveError
from notesieve.shared.events import Answer

Reviewer = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]


class Wanted(BaseModel):
    reviewer: Reviewer = ""
    feed: str = ""
    bundle: str = ""
    skipped: frozenset[str] = frozenset()


class Withdrawn(BaseModel):
    entity_id: str


class Answered(Withdrawn):
    reviewer: Reviewer = ""
    answer: Answer


def create_app(ledger: Ledger, writer: FeedbackWriter, password: str | None) -> FastAPI:
    app = FastAPI(openapi_url=None)
    dealer = Dealer()
    _protect(app, password)

    def reviewer_of(request: Request, typed: str) -> str:
        return (password and login_of(request, password)) or typed or "anonymous"

    def case_of(entity_id: str) -> Case:
        if (case := ledger.case(entity_id)) is None:
            raise HTTPException(HTTPStatus.NOT_FOUND, "That entity is no longer in the audit sample. Skip it.")
        return case

    @app.post("/api/next")
    def deal(wanted: Wanted, request: Request) -> dict[str, Any]:
        snapshot = ledger.snapshot()
        bundles = snapshot.bundles
        bundle = wanted.bundle or next(iter(bundles), "")
        sample = [case for case in snapshot.cases if case.bundle == bundle]
        waiting = [case for case in sample if wanted.feed in ("", case.feed) and case.id not in snapshot.answers]
        case = dealer.deal(waiting, reviewer_of(request, wanted.reviewer), wanted.skipped)
        figures = figures_of(snapshot, bundle)
        return {
            "case": case and {"id": case.id, "label": case.label, "feed": case.feed, "passage": case.passage},
            "waiting": len(waiting),
            "login": password and login_of(request, password),
            "bundles": bundles,
            "feeds": sorted({case.feed for case in sample}),
            "figures": figures.by_feed.get(wanted.feed) if wanted.feed else figures.overall,
        }

    @app.post("/api/answer")
    def answer(given: Answered, request: Request) -> dict[str, Any]:
        case = case_of(given.entity_id)
        ledger.apply(writer.answer(case.id, reviewer_of(request, given.reviewer), given.answer))
        return {"verdict": case.verdict, "probability": case.probability, "reasons": case.reasons}

    @app.post("/api/undo")
    def undo(given: Withdrawn) -> None:
        ledger.apply(writer.withdraw(case_of(given.entity_id).id))

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(AuditedMetrics(ledger)), media_type=CONTENT_TYPE_LATEST)

    @app.get("/healthz")
    def health() -> Response:
        return PlainTextResponse("ok\n")

    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app


def _protect(app: FastAPI, password: str | None) -> None:
    @app.middleware("http")
    async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        refusal = refusal_of(request, password)
        response = _problem(refusal.status, refusal.message) if refusal else await proceed(request)
        response.headers.update(RESPONSE_HEADERS)
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            response.headers["WWW-Authenticate"] = 'Basic realm="notesieve review", charset="UTF-8"'
        return response

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> Response:
        """FastAPI's own reply would repeat the input."""
        first = error.errors()[0]
        return _problem(HTTPStatus.UNPROCESSABLE_ENTITY, f"{first['loc'][-1]}: {first['msg']}")

    @app.exception_handler(NotesieveError)
    def unavailable(_: Request, error: NotesieveError) -> Response:
        return _problem(HTTPStatus.SERVICE_UNAVAILABLE, str(error))


def _problem(status: HTTPStatus, message: str) -> Response:
    return JSONResponse({"detail": message}, status)
