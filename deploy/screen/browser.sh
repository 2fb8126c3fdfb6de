#!/usr/bin/env bash
# Installed as /usr/local/bin/pibayes-screen. Opens the page on this PORT, full screen.
set -euo pipefail
port=${1:-8080}

# Chromium would otherwise be left on its own error page, with no keyboard to reload it.
until (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do sleep 1; done

# A new profile in memory: nothing of a visitor stays, and a power cut leaves nothing to restore.
profile=${XDG_RUNTIME_DIR:?}/pibayes-screen
rm -rf "$profile"
# A test begun by the start button must sound too, though nobody has touched the page.
# ?locked hides the buttons that policy.json would leave dead.
exec chromium --kiosk --ozone-platform=wayland --user-data-dir="$profile" --no-first-run \
    --noerrdialogs --password-store=basic --overscroll-history-navigation=0 \
    --autoplay-policy=no-user-gesture-required "http://127.0.0.1:$port/?locked"
