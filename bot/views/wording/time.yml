# What the desk says as time passes, and about outages.
check_in: Did that help, or is there anything else? I'll close this if I don't hear back.
closed_idle: I've closed this for now. Write here again to reopen it.

alert_claim_reminder: "Nobody has claimed this yet, and its target was {target}. {who}"
alert_claim_backup: "This is still unclaimed, well past its target of {target}. {who}"
alert_resolve_reminder: "This was due to be resolved by {target}. {who}"
alert_resolve_backup: "This is still unresolved, well past its target of {target}. {who}"
alert_nudge: "{who}, the requester has not heard from you for a while. Reply, resolve or release it."
backup_alert: "Session {id} has waited well past its target. Its card is in {channel}."

digest_title: "{team}: the day ahead"
digest_counts: "Unclaimed: {waiting} · Claimed: {claimed} · Past target: {late}"
digest_since: "Since the last digest: {opened} escalated, {resolved} resolved."
digest_row: "• Session {id} · {priority} · {status} · {age}"
digest_more: "…and {count} more. `/desk queue` has them all."

button_declare: Declare an incident
button_incident_update: Post an update
button_all_clear: All clear
declare_title: Declare an incident
declare_label: What is broken? Requesters see this, and requests like it get it in place of an article.
declare_submit: Declare
incident_update_title: Post an update
incident_update_label: Everyone who was told of the incident sees this
incident_update_submit: Post
incident_declared: "Incident {id} is declared: {title}"
incident_row: "Incident {id}: {title} · declared {age} · {count} told"
incident_none: There is no open incident.
incident_usage: "`/desk incident VPN is down` declares one. `/desk incident update 1 A fix is rolling out` and `/desk incident clear 1` reach everyone who was told."
incident_unknown: There is no open incident with that number. `/desk incident` lists them.
incident_sent: "Sent to {count} threads."
incident_too_long: Please keep that under {limit} characters.
incident_update: "Update on {title}: {text}"
incident_all_clear: "All clear on “{title}”. {text}"
burst: "{count} people have asked about much the same thing in the last {minutes} minutes. Is something down?"
only_staff_or_admins: Only staff and admins can do that.
