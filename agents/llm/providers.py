"""Who serves Claude: Anthropic itself, Amazon Bedrock or Google's Vertex AI."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import anthropic

API_URL = "https://api.anthropic.com"


@dataclass(frozen=True)
class Anthropic:
    name: ClassVar = "Anthropic"  # on receipts
    convention: ClassVar = "anthropic"  # in traces

    api_key: str = field(repr=False)

    def client(self, base_url: str | None, **options: Any) -> anthropic.AsyncAnthropic:
        # Each argument shuts out an ANTHROPIC_* variable that the SDK would otherwise obey.
        headers: Any = {"Authorization": f"Bearer {self.api_key}", "X-Api-Key": anthropic.omit}
        return anthropic.AsyncAnthropic(
            api_key=self.api_key, base_url=base_url or API_URL, default_headers=headers, **options
        )


@dataclass(frozen=True)
class Bedrock:
    """With no API key, requests are signed with the credentials that AWS's own SDK finds."""

    name: ClassVar = "Amazon Bedrock"
    convention: ClassVar = "aws.bedrock"

    region: str
    api_key: str | None = field(default=None, repr=False)

    def client(self, base_url: str | None, **options: Any) -> anthropic.AsyncAnthropicBedrock:
        return anthropic.AsyncAnthropicBedrock(
            aws_region=self.region, api_key=self.api_key, base_url=base_url, **options
        )


@dataclass(frozen=True)
class Vertex:
    """With no access token, Google's application default credentials are used."""

    name: ClassVar = "Google Vertex AI"
    convention: ClassVar = "gcp.vertex_ai"

    region: str
    project: str
    access_token: str | None = field(default=None, repr=False)

    def client(self, base_url: str | None, **options: Any) -> anthropic.AsyncAnthropicVertex:
        return anthropic.AsyncAnthropicVertex(
            region=self.region,
            project_id=self.project,
            access_token=self.access_token,
            base_url=base_url,
            **options,
        )


def is_about_credentials(error: Exception) -> bool:
    """The clouds' libraries are optional, so their errors are known by where they come from."""
    if isinstance(error, RuntimeError):
        return str(error).lower().startswith("could not resolve")
    return type(error).__module__.startswith(("botocore.", "google.auth."))
