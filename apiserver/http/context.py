"""What handlers find on the application."""

from aiohttp import web

from kubesim.apiserver.hub import Hub
from kubesim.apiserver.server import ApiServer

SERVER = web.AppKey("server", ApiServer)
HUB = web.AppKey("hub", Hub)
