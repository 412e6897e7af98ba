"""The systemd unit, for the user and the Python that write it."""

import getpass
import sys

from fleet.store.folder import Folder, Hosting
from roadpulse.files import replace_file

UNIT = """\
[Unit]
Description=Roadpulse fleet server
Wants=network-online.target
After=network-online.target postgresql.service
StartLimitIntervalSec=0

[Service]
Type=exec
User={user}
ExecStart={python} -m fleet serve --folder {folder}
Restart=always
RestartSec=5
KillMode=mixed
UMask=0077
ReadWritePaths={folder}
ProtectSystem=strict
ProtectHome=read-only
PrivateTmp=yes
PrivateDevices=yes
NoNewPrivileges=yes
CapabilityBoundingSet={capabilities}
AmbientCapabilities={capabilities}
ProtectKernelTunables=yes
ProtectKernelModules=yes
ProtectControlGroups=yes
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK
RestrictNamespaces=yes
LockPersonality=yes

[Install]
WantedBy=multi-user.target
"""


def write_unit(folder: Folder, hosting: Hosting) -> None:
    has_low_port = min(hosting.port, hosting.broker_port) < 1024
    text = UNIT.format(
        user=getpass.getuser(),
        python=_quoted(sys.executable),
        folder=_quoted(str(folder.root)),
        capabilities="CAP_NET_BIND_SERVICE" if has_low_port else "",
    )
    replace_file(folder.unit, text.encode())


def _quoted(path: str) -> str:
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
