name: Rae the researcher
description: Finds the background to sales figures in the market notes. Has no access to the figures.
takes_requests: false
skills: [research]
tier: small
