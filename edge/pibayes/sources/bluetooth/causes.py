"""Why a wearable cannot be heard, each with its cure."""

from bleak.exc import BleakBluetoothNotAvailableError, BleakDBusError
from bleak.exc import BleakBluetoothNotAvailableReason as Reason

from pibayes.base.messages import Message

NOT_FOUND = Message(
    "it is switched off, flat or out of range. Charge it, bring it closer, and close any phone "
    "app that is connected to it"
)
DROPPED = Message("the Bluetooth link dropped. Charge the sensor, and bring it closer")
WENT_QUIET = Message("it is connected, but sends nothing. Switch it off and on")
NOT_CONNECTING = Message(
    "it is near, but does not connect. Switch it off and on, and bring it closer. If others are "
    "connected, this Bluetooth adapter may hold no more"
)
TAKEN = Message(
    "another program here is connected to it. Stop that (sudo systemctl stop pibayes, if it is "
    "the service), or switch the sensor off and on"
)
UNKNOWN_DEVICE = Message(
    "it is no WitMotion, and has no Nordic UART service. Find the right address with: pibayes scan"
)
NOT_ITS_FORMAT = Message('it is a WitMotion. Give format = "witmotion-20" and rate_hz = 50')
NO_BLUEZ = Message(
    "the Bluetooth service is not answering. Take any dtoverlay=disable-bt out of "
    "/boot/firmware/config.txt, and run: sudo apt install bluez; sudo systemctl restart bluetooth"
)
RESTARTED = Message("Bluetooth stopped or restarted on this machine. Wait for it to connect again")
NO_ADAPTER = Message(
    "this machine has no Bluetooth LE adapter. Take any dtoverlay=disable-bt out of "
    "/boot/firmware/config.txt and restart, or plug in a USB adapter"
)
SWITCHED_OFF = Message(
    "Bluetooth is off on this machine. Run: sudo rfkill unblock bluetooth; bluetoothctl power on"
)
DENIED = Message("permission denied. Add this user to the group bluetooth")
FAILED = Message("Bluetooth failed ({error}). Run: sudo systemctl restart bluetooth")

_BY_REASON = {
    Reason.NO_BLUETOOTH: NO_ADAPTER,
    Reason.NO_BLE_CENTRAL_ROLE: NO_ADAPTER,
    Reason.POWERED_OFF: SWITCHED_OFF,
    Reason.DENIED_BY_SYSTEM: DENIED,
}
_BY_DBUS_ERROR = {
    "org.bluez.Error.NotReady": SWITCHED_OFF,
    "org.freedesktop.DBus.Error.AccessDenied": DENIED,
}


def explain(error: Exception) -> Message:
    """For a fault of the radio itself, and not of one wearable."""
    if isinstance(error, BleakBluetoothNotAvailableError) and error.reason in _BY_REASON:
        return _BY_REASON[error.reason]
    if isinstance(error, BleakDBusError):
        if error.dbus_error in _BY_DBUS_ERROR:
            return _BY_DBUS_ERROR[error.dbus_error]
        if error.dbus_error.startswith("org.freedesktop."):
            return NO_BLUEZ
    if isinstance(error, OSError | EOFError):  # No system bus, or a timeout.
        return NO_BLUEZ
    return FAILED.filled(error=str(error) or type(error).__name__)
