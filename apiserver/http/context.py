"""What handlers find on the application."""

from aiohttp import web

from kubesim.apiserver.hub import Hub
from kubesim.apiserver.openapi import Documents
from kubesim.apiserver.server import ApiServer

SERVER = web.AppKey("server", ApiServer)
HUB = web.AppKey("hub", Hub)
OPENAPI = web.AppKey("openapi", Documents)
