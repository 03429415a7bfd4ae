"""The layers of docs/architecture.md: who may include whom, and who may touch what."""
import re
import unittest
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

from harness import ROOT

# Each may include only those before it.
LAYERS = ["base", "model", "parse", "collect", "store", "engine", "report", "cli", "ui"]
COMMENT_OR_LITERAL = re.compile(r"""(?s)/\*.*?\*/|//[^\n]*|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])')""")


def layer_of(path):
    return path.removeprefix("src/").partition("/")[0]


def sources():
    """Each file's path, and its text without comments."""
    for path in sorted([*ROOT.glob("src/**/*.[ch]"), *ROOT.glob("ui/**/*.[ch]")]):
        yield (str(path.relative_to(ROOT)),
               COMMENT_OR_LITERAL.sub(lambda match: match[1] or " ", path.read_text()))


def module_of(path):
    """A .c file and its .h are one module."""
    return path.removeprefix("src/").removesuffix(".c").removesuffix(".h")


def include_cycle(files):
    """Modules of which each includes the next, back to the first; or None."""
    included_by = defaultdict(set)
    for path, text in files:
        for header in re.findall(r'#include "(.*)"', text):
            if module_of(header) != module_of(path):
                included_by[module_of(header)].add(module_of(path))
    try:
        TopologicalSorter(included_by).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def calls(names):
    """Matches a call of one of these functions at the start of a line's code, outside strings."""
    return rf'(?m)^[^"\n]*(?<![\w.>])({names})\('


class Layers(unittest.TestCase):
    def assert_only(self, pattern, *allowed):
        """allowed names layers or files."""
        users = [path for path, text in sources() if re.search(pattern, text)]
        self.assertTrue(users, f"nothing matches {pattern}, so the rule checks nothing")
        self.assertEqual([path for path in users
                          if path not in allowed and layer_of(path) not in allowed], [])

    def test_includes_point_one_way(self):
        includes = [(path, header) for path, text in sources() if path != "src/cli/main.c"
                    for header in re.findall(r'#include "(.*)"', text)]
        self.assertTrue(includes)
        self.assertEqual([(path, header) for path, header in includes
                          if LAYERS.index(layer_of(header)) > LAYERS.index(layer_of(path))], [])

    def test_no_module_includes_itself_through_others(self):
        self.assertIsNone(include_cycle(sources()))

    def test_a_cycle_is_found_through_either_file_of_a_module(self):
        files = [("src/a.c", '#include "a.h"\n#include "ui/b.h"'), ("ui/b.h", '#include "c.h"')]
        self.assertIsNone(include_cycle(files))
        cycle = include_cycle([*files, ("src/c.c", '#include "a.h"')])
        self.assertIn("a ui/b c", " ".join(cycle[1:] * 2))

    def test_only_the_dashboard_knows_ncurses(self):
        self.assert_only(r"#include <(\w+/)?(n?curses|term)\.h>", "ui")

    def test_only_one_file_knows_libcap(self):
        self.assert_only(r"#include <sys/capability\.h>", "src/collect/control/privilege.c")

    def test_only_collect_knows_perf(self):
        self.assert_only(r"#include <linux/perf_event\.h>|perf_event_open,", "collect")

    def test_only_store_and_report_know_jansson(self):
        self.assert_only(r"\bjson_t\b|#include <jansson\.h>", "store", "report")

    def test_only_collect_reads_the_kernels_files(self):
        # The demo is found through /proc/self/exe, which --sysroot must not move.
        self.assert_only(calls(r"kfile_(open|read|list)\w*") + r'|(open\w*|path)\("/(proc|sys)/',
                         "collect", "src/store/archive.c")

    def test_model_and_parse_have_no_files_and_no_clock(self):
        self.assert_only(calls("f?open|openat|opendir|p?read|write|f?printf|f?puts|warning|syscall|"
                               "time|clock_gettime|monotonic_ns|(secure_)?getenv"),
                         *(layer for layer in LAYERS if layer not in ("model", "parse")))

    def test_only_main_exits(self):
        self.assert_only(calls("exit"), "src/cli/main.c")
