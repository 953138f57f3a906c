name: Ivy from IT
icon: ":computer:"
description: Laptops, VPN and printers.
examples: [VPN keeps dropping, my laptop won't start]
