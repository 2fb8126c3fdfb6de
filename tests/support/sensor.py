"""A pseudo-terminal behind a symlink, as udev presents a USB sensor."""

import fcntl
import os
import select
import struct
import termios
import tty

from support.waiting import wait_for


class FakeSensor:
    """Opening a port discards what it holds, so write only once the service has opened it."""

    def __init__(self, path):
        self.path = path
        self._master = self._slave = None

    def plug_in(self):
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.path.symlink_to(os.ttyname(self._slave))
        return self

    def write(self, data):
        rest = memoryview(data)
        while rest:
            assert select.select([], [self._master], [], 30)[1], "nobody reads the port"
            rest = rest[os.write(self._master, rest) :]

    def is_empty(self):
        # Polling first makes the kernel hand over the bytes that are still on their way.
        select.select([self._slave], [], [], 0)
        return struct.unpack("i", fcntl.ioctl(self._slave, termios.FIONREAD, bytes(4))) == (0,)

    def wait_until_read(self):
        """Unplugging discards unread bytes, as it does on a real port."""
        # The reader can empty the port while more is on its way, once for each 4 kB of 64.
        wait_for(lambda: all(self.is_empty() for _ in range(20)), "the port was not read")

    def unplug(self):
        if self._master is not None:
            self.path.unlink()
            os.close(self._master)
            os.close(self._slave)
            self._master = self._slave = None
