name: Harper from HR
icon: ":seedling:"
description: Leave and pay.
private: true
escalation_channel: C01HRSUPPORT
private_phrases: [medical leave, sick leave, salary]
