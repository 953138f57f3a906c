name: Rex the reviewer
description: Corrects a report that failed its checks.
takes_requests: false
skills: [review]
tier: large
