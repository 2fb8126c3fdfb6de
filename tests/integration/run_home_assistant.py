"""Home Assistant with only `http` and `mqtt`, on loopback. Runs in Home Assistant's own Python.

It prints each entity's change as a line of JSON, and presses every button on SIGUSR1.
"""

import asyncio
import json
import logging
import signal
import sys
from pathlib import Path

from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.components.network import util as network
from homeassistant.helpers import device_registry, entity_registry
from homeassistant.setup import async_setup_component


async def main(folder, http_port, login):
    # It would find its own address by asking for a route to the internet.
    network.async_get_source_ip = lambda _target: "127.0.0.1"
    Path(folder, "configuration.yaml").touch()
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    config = {"http": {"server_host": ["127.0.0.1"], "server_port": int(http_port)}}
    names = {}

    @core.callback
    def tell(event):
        entity_id, new = event.data["entity_id"], event.data["new_state"]
        if entry := entity_registry.async_get(hass).async_get(entity_id):
            device = device_registry.async_get(hass).async_get(entry.device_id)
            names[entity_id] = [device.name, entry.unique_id.rpartition(".")[2]]
        shown = new and {"is": new.state, "entity_id": entity_id, **new.attributes}
        print(json.dumps([*names[entity_id], shown], default=str), flush=True)

    def press():
        buttons = {"entity_id": hass.states.async_entity_ids("button")}
        hass.async_create_task(hass.services.async_call("button", "press", buttons))

    hass.bus.async_listen("state_changed", tell)
    hass.loop.add_signal_handler(signal.SIGUSR1, press)
    for name in ("homeassistant", "http", "mqtt"):
        assert await async_setup_component(hass, name, config), name
    if not hass.config_entries.async_entries("mqtt"):
        flows, login = hass.config_entries.flow, json.loads(login)
        form = await flows.async_init("mqtt", context={"source": "user"})
        answers = {
            "broker": "127.0.0.1",
            "port": login["port"],
            "username": login["username"],
            "password": Path(login["password_file"]).read_text(encoding="utf-8").strip(),
        }
        result = await flows.async_configure(form["flow_id"], answers)
        assert result["type"] == "create_entry", result
    await hass.async_run()


logging.basicConfig(level=logging.WARNING)
asyncio.run(main(*sys.argv[1:]))
