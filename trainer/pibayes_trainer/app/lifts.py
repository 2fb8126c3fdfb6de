from flask import Blueprint

blueprint = Blueprint("lifts", __name__)
