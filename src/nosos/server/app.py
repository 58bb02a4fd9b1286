"""The routes. Each is a thin layer on `Model`."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from nosos import __version__
from nosos.analysis.profile import has_profiles, profile
from nosos.methods.topics.knowledge import HasTopics
from nosos.model.inference.results import Result
from nosos.notes import Records
from nosos.runtime.errors import NososError
from nosos.server import cds_hooks, questions, replies, results
from nosos.server.access import Access
from nosos.server.feedback import add_feedback_routes
from nosos.server.guard import Guard
from nosos.server.replies import Json, refusal
from nosos.server.served import Follower
from nosos.server.workers import Batches, Workers

PAGE = Path(__file__).with_name("page")
_PROFILE_SIZE = 100_000  # a profile is as much work as diagnosing so many characters
_MEDIA = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}


def create_app(follower: Follower, access: Access, say: Callable[[str], None]) -> FastAPI:
    app = FastAPI(
        title="nosos",
        version=__version__,
        summary="Suggests diagnoses from clinical notes.",
        responses={"4XX": {"model": replies.Refusal, "description": "Refused"}},
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={
            RequestValidationError: _invalid,
            NososError: _mendable,
            RecursionError: _unreadable,
            400: _unreadable,
        },
        redirect_slashes=False,
        # FastAPI's own pages load outside scripts, and its telemetry would send requests elsewhere.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    workers = Workers()
    # Most of a short note's cost is the call itself.
    quick = Batches[tuple[Records, int], Result](
        lambda asked: results.diagnose_together(follower.served.model, asked)
    )

    async def on_a_thread(answer: Callable[[], Any], size: int = 0) -> Json:
        return await workers.run(lambda: Json(answer()), size)

    @app.post("/v1/diagnose", response_model=replies.Diagnoses)
    async def diagnose(question: questions.Question) -> Json:
        """A ranked differential for each note, in order."""
        if question.is_quick:
            result = await quick.submit((question.records(follower.served.fields), question.top))
            return Json({"results": [{"id": question.ids[0], **result.to_dict()}]})
        return await on_a_thread(
            lambda: {"results": results.diagnoses(follower.served, question)}, question.size
        )

    @app.post("/v1/entities", response_model=replies.Entities)
    async def entities(notes: questions.Search) -> Json:
        """What each note names, and whether it is present."""
        return await on_a_thread(
            lambda: {"results": results.entities(follower.served.model, notes)}, notes.size
        )

    @app.get("/v1/model", response_model=replies.Facts)
    async def model() -> Json:
        """What `nosos info --json` prints, without the names of files."""
        return await on_a_thread(lambda: follower.served.facts)

    @app.get("/v1/topics", response_model=dict[str, Any])
    async def topics() -> Json:
        """What `nosos topics --json` prints."""
        if not isinstance((served := follower.served).model.learner, HasTopics):
            raise HTTPException(404, "This model has no topics. Learn one with --method entm.")
        return await on_a_thread(lambda: served.topics)

    @app.get("/v1/profile", response_model=dict[str, Any])
    async def disease_profile(disease: str | None = None) -> Json:
        """What `nosos profile --json` prints, for one disease or for all."""
        if not has_profiles(served := follower.served.model):
            raise HTTPException(404, "This model has no profiles, since it holds no counts.")
        size = _PROFILE_SIZE * (1 if disease else len(served.diseases))
        return await on_a_thread(lambda: profile(served, disease), size)

    @app.get("/v1/service", response_model=replies.Service)
    async def service() -> Json:
        """What a client can do with the present model."""
        return await on_a_thread(lambda: results.service(follower.served, access.learns))

    @app.get("/healthz", response_model=replies.Health)
    async def health() -> Json:
        return Json({"status": "ok", "up_to_date": follower.up_to_date})

    @app.get("/cds-services", response_model=dict[str, Any])
    async def cds_services() -> Json:
        """CDS Hooks discovery."""
        return Json({"services": [cds_hooks.service(follower.served.fields)]})

    @app.post(f"/cds-services/{cds_hooks.SERVICE_ID}", response_model=cds_hooks.Cards)
    async def differential_card(call: cds_hooks.Call, request: Request) -> Json:
        """The differential of the prefetched notes, as a card."""
        return await on_a_thread(
            lambda: {"cards": cds_hooks.cards(follower.served, call)}, len(await request.body())
        )

    if access.learns:
        add_feedback_routes(app, follower, say)

    # By keyword, since older versions of Starlette pass the app in a way that clashes with positions.
    app.add_middleware(Guard, access=access, public_paths=frozenset({"/healthz", *_add_page(app)}), say=say)
    if access.origins:  # outside the guard, as a browser's preflight carries no token
        app.add_middleware(
            CORSMiddleware,
            allow_origins=access.origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
        )
    if access.token:
        app.openapi()["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        app.openapi()["security"] = [{"token": []}]
    return app


def _add_page(app: FastAPI) -> list[str]:
    """Returns the paths. Files are read now, so no request ever names one on disk."""
    responses = {
        "/" if file.name == "index.html" else f"/page/{file.name}": (file.read_bytes(), _MEDIA[file.suffix])
        for file in PAGE.iterdir()
        if file.suffix in _MEDIA
    }

    async def page(request: Request) -> Response:
        content, media_type = responses[request.scope["path"]]
        return Response(content, media_type=media_type)

    for path in responses:
        app.add_route(path, page, include_in_schema=False)
    return list(responses)


async def _invalid(_: Request, error: RequestValidationError) -> Json:
    """FastAPI's own reply would quote the input."""
    fault = error.errors()[0]
    if fault["type"] == "too_long" and fault["loc"][-1] == "notes":
        return refusal(
            413, f"The request is over the limit of {questions.MAX_NOTES:,} notes. Send fewer at a time."
        )
    if fault["type"] == "json_invalid":
        return refusal(422, f"The body is not valid JSON, from character {fault['loc'][-1]}.")
    # What follows `fields` is a name of the client's own, which could be anything.
    place = re.sub(r"(?s)(?<=\.fields)\..*", "", ".".join(map(str, fault["loc"])))
    return refusal(422, f"{place}: {fault['msg']}. See /openapi.json.")


async def _unreadable(_: Request, error: Exception) -> Json:
    return refusal(400, "The body is not in UTF-8, or is nested too deeply.")


async def _mendable(_: Request, error: NososError) -> Json:
    return refusal(422, str(error))
