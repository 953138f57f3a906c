"""The addresses of Microsoft's clouds."""

from dataclasses import dataclass

from microsoft_teams.api.auth import cloud_environment as sdk

from bot.settings import Settings

# The SDK's settings, the connector to use until an activity names one, and the site of links.
_CLOUDS = {
    "public": (sdk.PUBLIC, "smba.trafficmanager.net", "teams.microsoft.com"),
    "gcc": (sdk.PUBLIC, "smba.infra.gcc.teams.microsoft.com", "teams.microsoft.com"),
    "gcchigh": (sdk.US_GOV, "smba.infra.gov.teams.microsoft.us", "gov.teams.microsoft.us"),
    "dod": (sdk.US_GOV_DOD, "smba.infra.dod.teams.microsoft.us", "dod.teams.microsoft.us"),
}


@dataclass(frozen=True, slots=True)
class Cloud:
    environment: sdk.CloudEnvironment
    connector: str
    graph: str
    site: str


def chosen(settings: Settings) -> Cloud:
    base, connector, site = _CLOUDS[settings.teams_cloud]
    environment = sdk.with_overrides(
        base, login_endpoint=settings.teams_login_url, openid_metadata_url=settings.teams_keys_url
    )
    graph = settings.teams_graph_url or base.graph_scope.removesuffix("/.default")
    return Cloud(
        environment,
        settings.teams_service_url or f"https://{connector}/teams",
        f"{graph.rstrip('/')}/v1.0",
        f"https://{site}",
    )
