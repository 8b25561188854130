"""The review page's HTTP interface. Nothing about an entity's verdict is sent until its answer is saved."""

from collections.abc import Awaitable, Callable
from dataclasses import astuple
from http import HTTPStatus
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from notesieve.review.cases import Case
from notesieve.review.desk import AnsweredByAnother, Desk, Seat
from notesieve.review.feedback import FeedbackWriter
from notesieve.review.figures import figures_of
from notesieve.review.guard import RESPONSE_HEADERS, login_of, refusal_of
from notesieve.review.ledger import Ledger, Snapshot
from notesieve.review.metrics import AuditedMetrics
from notesieve.review.progress import progress_of
from notesieve.review.requests import Answered, ForFigures, ForNext, FromSeat, OfEntity, OfSample, UnfitAnswer
from notesieve.shared.errors import NotesieveError

_NO_NAME = "anonymous"
_STATUSES: dict[type[Exception], HTTPStatus] = {
    AnsweredByAnother: HTTPStatus.CONFLICT,
    UnfitAnswer: HTTPStatus.UNPROCESSABLE_ENTITY,
}


def create_app(ledger: Ledger, writer: FeedbackWriter, password: str | None) -> FastAPI:
    app = FastAPI(openapi_url=None)
    desk = Desk(ledger, writer)
    _protect(app, password)

    def seat_of(asked: FromSeat, request: Request) -> Seat:
        return Seat((password and login_of(request, password)) or asked.reviewer or _NO_NAME, asked.page)

    def case_of(asked: OfEntity) -> Case:
        if (case := ledger.case(asked.entity_id)) is None:
            raise HTTPException(HTTPStatus.NOT_FOUND, "That one is no longer in the audit sample.")
        return case

    def standing_of(entity_id: str, seat: Seat) -> dict[str, Any]:
        standing = desk.standing(entity_id, seat)
        if standing == "saved" and (case := ledger.case(entity_id)):
            judged = {"verdict": case.verdict, "probability": case.probability, "reasons": case.reasons}
            return {"standing": standing, "given": ledger.answer(entity_id), **judged}
        return {"standing": standing}

    def choices_of(snapshot: Snapshot, bundle: str, request: Request) -> dict[str, Any]:
        feeds = sorted({case.feed for case in snapshot.cases if case.bundle == bundle})
        return {"login": password and login_of(request, password), "bundles": snapshot.bundles, "feeds": feeds}

    @app.post("/api/deal")
    def deal(asked: ForNext, request: Request) -> dict[str, Any]:
        snapshot = ledger.snapshot()
        bundle = _bundle_of(asked, snapshot)
        sample = snapshot.of(bundle, asked.feed)
        case = desk.deal(sample.cases, seat_of(asked, request), asked.skipped, asked.wanted)
        return {
            "case": case and {name: getattr(case, name) for name in ("id", "label", "feed", "passage", "facts")},
            "guide": case and ledger.glossary.guide_to(bundle),
            "waiting": len(sample.cases) - len(sample.answers),
        }

    @app.post("/api/next")
    def deal_with_figures(asked: ForNext, request: Request) -> dict[str, Any]:
        """Scripts rely on this form, where a passage is three strings and the figures come along."""
        dealt, snapshot = deal(asked, request), ledger.snapshot()
        if case := dealt["case"]:
            case["passage"] = astuple(case["passage"])[:3]
        bundle = _bundle_of(asked, snapshot)
        figures = figures_of(snapshot.of(bundle))
        audited = figures.by_feed.get(asked.feed) if asked.feed else figures.overall
        return dealt | choices_of(snapshot, bundle, request) | {"figures": audited}

    @app.post("/api/standing")
    def standing(asked: OfEntity, request: Request) -> dict[str, Any]:
        return standing_of(asked.entity_id, seat_of(asked, request))

    @app.post("/api/answer")
    def answer(given: Answered, request: Request) -> dict[str, Any]:
        case, seat = case_of(given), seat_of(given, request)
        desk.write(case.id, seat, given.as_event(case, ledger.glossary.guide_to(case.bundle).labels, seat.reviewer))
        return standing_of(case.id, seat)

    @app.post("/api/undo")
    def undo(asked: OfEntity, request: Request) -> dict[str, Any]:
        case, seat = case_of(asked), seat_of(asked, request)
        if seat == Seat(_NO_NAME):  # a script need not repeat its name to take its answer back
            seat = desk.script_that_answered(case.id) or seat
        desk.write(case.id, seat, None)
        return standing_of(case.id, seat)

    @app.post("/api/figures")
    def figures(asked: ForFigures, request: Request) -> dict[str, Any]:
        snapshot = ledger.snapshot()
        bundle = _bundle_of(asked, snapshot)
        progress = progress_of(snapshot.of(bundle, asked.feed), asked.margin)
        return choices_of(snapshot, bundle, request) | {"bundle": bundle, "progress": progress}

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(AuditedMetrics(ledger)), media_type=CONTENT_TYPE_LATEST)

    @app.get("/healthz")
    def health() -> Response:
        return PlainTextResponse("ok\n")

    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app


def _bundle_of(asked: OfSample, snapshot: Snapshot) -> str:
    return asked.bundle or next(iter(snapshot.bundles), "")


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
    def failed(_: Request, error: NotesieveError) -> Response:
        return _problem(_STATUSES.get(type(error), HTTPStatus.SERVICE_UNAVAILABLE), str(error))


def _problem(status: HTTPStatus, message: str) -> Response:
    return JSONResponse({"detail": message}, status)
