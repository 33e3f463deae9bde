"""Which lesson a logged path means, across machines, renames and overrides."""

from lifecycle.text import folded
from lifecycle.workspace.history import History
from lifecycle.workspace.library import Library
from lifecycle.workspace.places import suffixes

UNKNOWN = -1


class Identities(dict[str, int]):
    """Maps any spelling of a path to the lesson's position in the library, or to UNKNOWN."""

    def __init__(self, library: Library, history: History) -> None:
        names = dict.fromkeys(history.deleted, UNKNOWN)
        for index, lesson in enumerate(library.lessons):
            names.update(dict.fromkeys(filter(None, [lesson.link, *(copy.path for copy in lesson.shadows)]), index))
        names.update((lesson.path, index) for index, lesson in enumerate(library.lessons))
        for former, path in history.former_paths.items():
            names.setdefault(former, names.get(path, UNKNOWN))
        self._exact = names
        self._loose = {folded(path): index for path, index in names.items()}
        self._keys = {folded(lesson.key): index for index, lesson in enumerate(library.lessons)}
        for path, index in names.items():
            for folder in library.folders:
                if path.startswith(f"{folder}/"):
                    self._keys.setdefault(folded(path[len(folder) + 1 :]), index)
        self._absent = [f"/{folded(submodule)}/" for submodule in library.absent]

    def __missing__(self, path: str) -> int:
        self[path] = self._resolve(path)
        return self[path]

    def _resolve(self, path: str) -> int:
        endings = suffixes(path)
        for ending in endings:
            if (index := self._exact.get(ending, self._loose.get(folded(ending)))) is not None:
                return index
        if endings and not any(submodule in f"/{folded(endings[0])}" for submodule in self._absent):
            for ending in endings[:-1] or endings:  # a bare file name counts only if that is all there is
                if (index := self._keys.get(folded(ending))) is not None:
                    return index
        return UNKNOWN
