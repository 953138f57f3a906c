"""The model client that the environment asks for."""

from agents.llm import providers
from agents.llm.claude import Claude
from bot.settings import Settings


def configured(settings: Settings) -> Claude | None:
    """Claude from the configured provider, or None for quote mode."""
    token = settings.required("desk_provider_token") if settings.desk_provider_token else None
    account: str | providers.Bedrock | providers.Vertex
    match settings.desk_provider:
        case "bedrock":
            account = providers.Bedrock(settings.required("desk_provider_region"), token)
        case "vertex":
            region, project = map(
                settings.required, ("desk_provider_region", "desk_provider_project")
            )
            account = providers.Vertex(region, project, token)
        case _ if settings.anthropic_api_key:
            account = settings.required("anthropic_api_key")
        case _:
            return None
    return Claude(account, settings.anthropic_base_url)
