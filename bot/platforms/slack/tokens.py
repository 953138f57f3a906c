"""What can be said about Slack's settings without calling it, or importing anything slow."""

from urllib.parse import urlsplit

from bot.settings import Misconfigured, Settings


def check(settings: Settings, *, listen: bool) -> None:
    settings.required("slack_bot_token")
    if listen and not (settings.slack_app_token or settings.slack_signing_secret):
        raise Misconfigured("Set SLACK_APP_TOKEN (Socket Mode) or SLACK_SIGNING_SECRET (HTTP).")
    for name, other in ("slack_bot_token", "xapp-"), ("slack_app_token", "xoxb-"):
        token = settings.required(name) if getattr(settings, name) else ""
        if token.startswith(other):
            raise Misconfigured(
                f"{name.upper()} holds the wrong token. SLACK_BOT_TOKEN starts with xoxb-, and "
                "SLACK_APP_TOKEN with xapp-."
            )
        if any(character.isspace() or character in "'\"" for character in token):
            raise Misconfigured(f"{name.upper()} has a space, line break or quote. Remove it.")
    if urlsplit(settings.slack_api_url).scheme not in ("http", "https"):
        raise Misconfigured("SLACK_API_URL must be an address such as https://slack.com/api/.")
