from htmrs.formats.clock import seconds_in

__all__ = ["seconds_in"]
