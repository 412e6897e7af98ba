"""The web map. It names no vehicle beside a place, and gives no time of day at one."""

from fleet.web.routes import router

__all__ = ["router"]
