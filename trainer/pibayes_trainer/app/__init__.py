"""`pibayes-trainer app`: a page in the user's own browser, as a thin front over `jobs.py`.

A job is `app/NAME.py` with a Flask `blueprint`, listed in `server.JOBS`, and `static/NAME.js`,
which exports `start(root)`. `table.py` and `table.js` are the pattern; `static/frame.js` has
the page's parts. A route "/train" is called as `api("NAME/train", body)`.
Addresses in the page are relative.

A route reads `asked()`, the request's JSON, and finds the rest in `workspace.current()`:

    space.files.path(id)      an upload, or a file that was offered
    space.files.new_folder()  an empty private folder; each task writes only in its own
    space.files.offer(path)   {"id", "name", "url"}, for `download` or `viewer` in the page
    space.tasks.start(work)   {"task": id}. `work()` runs in a thread, away from the request, and
                              returns the answer. `base.progress.track` shows and cancels it
    space.settings            `get(key, default)` and `set(key, value)`, kept between starts

An answer is a dict. Any Message in it reaches the page in every language, ready for `say`, without
folders or command options. A PibayesError becomes the page's `Problem`, which has the `field`,
`row` and `column` that are among its values.
"""
