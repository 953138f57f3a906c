"""The environment."""

from pathlib import Path
from typing import Literal
from uuid import UUID

import platformdirs
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Misconfigured(Exception):
    """The desk cannot start. The message names the cause and the fix."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True, hide_input_in_errors=True)

    desk_dir: Path | None = None
    desk_data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("deskhand"))
    desk_host: str = "127.0.0.1"
    desk_port: int = Field(default=3000, ge=0, le=65535)
    database_url: SecretStr | None = None
    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    slack_signing_secret: SecretStr | None = None
    slack_api_url: str = "https://slack.com/api/"
    teams_client_id: UUID | None = None
    teams_client_secret: SecretStr | None = None
    teams_tenant_id: UUID | None = None
    teams_cloud: Literal["public", "gcc", "gcchigh", "dod"] = "public"
    teams_service_url: str | None = None  # these four replace the cloud's own addresses
    teams_login_url: str | None = None
    teams_keys_url: str | None = None
    teams_graph_url: str | None = None
    anthropic_api_key: SecretStr | None = None
    anthropic_base_url: str | None = None
    desk_provider: Literal["anthropic", "bedrock", "vertex"] = "anthropic"
    desk_provider_region: str | None = None
    desk_provider_project: str | None = None
    desk_provider_token: SecretStr | None = (
        None  # without it, the cloud's own SDK finds credentials
    )
    desk_metrics_port: int | None = Field(default=None, ge=1, le=65535)
    otel_exporter_otlp_endpoint: str | None = None
    otel_exporter_otlp_traces_endpoint: str | None = None

    @property
    def uses_teams(self) -> bool:
        return bool(self.teams_client_id or self.teams_client_secret or self.teams_tenant_id)

    @property
    def uses_slack(self) -> bool:
        given = self.slack_bot_token or self.slack_app_token or self.slack_signing_secret
        return bool(given) or not self.uses_teams

    @property
    def uses_a_model(self) -> bool:
        return bool(self.anthropic_api_key) or self.desk_provider != "anthropic"

    def required(self, name: str) -> str:
        value: SecretStr | UUID | str | None = getattr(self, name)
        if value is None:
            raise Misconfigured(f"{name.upper()} is not set. To try the desk, run `desk demo`.")
        return value.get_secret_value() if isinstance(value, SecretStr) else str(value)
