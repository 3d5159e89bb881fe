"""The emitted code does what each method's name says."""

import re
import tracemalloc

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.tree import DecisionTreeClassifier

from farm_generator import METHODS, TARGETS, Options, generate
from farm_generator.importers import import_forest
from tests.generator.building import ARCHES, kernel_of

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.exponential(size=(3000, 8))
MODEL = DecisionTreeClassifier(max_depth=7, random_state=0).fit(ROWS, ROWS @ RANDOM.random(8) // 2)
TREE = MODEL.tree_
INNER = np.flatnonzero(TREE.feature >= 0)
BITS = import_forest(MODEL).trees[0].threshold32.view(np.uint32)
LIKELIEST = sorted(INNER, key=lambda node: -TREE.weighted_n_node_samples[node])
DEPTHS = TREE.compute_node_depths()


def listing(method, arch="x86_64", **settings):
    """The code before the row loop, and the loop."""
    text = kernel_of(MODEL, method, arch, **settings).files["forest_part_0.S"].decode()
    return re.split(r"\.Lrow\d+:", re.sub(r"/\*.*\*/", "", text))


def thresholds_in(code):
    constants = {int(digits, 16) & 0xFFFFFFFF for digits in re.findall(r"\$0x(\w+)", code)}
    halves = re.findall(r"movz \w+, #0x(\w+)\s+movk \w+, #0x(\w+), lsl #16", code)
    constants |= {int(low, 16) | int(high, 16) << 16 for low, high in halves}
    return {node for node in INNER if BITS[node] in constants}


@pytest.mark.parametrize("arch", ARCHES)
@pytest.mark.parametrize("pack", ["split", "full"])
@pytest.mark.parametrize("method", ["hybrid-node", "native-node"])
def test_the_likeliest_thresholds_are_loaded_before_the_row_loop_alone(method, pack, arch):
    before, loop = listing(method, arch, pack=pack)
    assert thresholds_in(before) == set(LIKELIEST[:20])
    assert not thresholds_in(loop)
    stack_slot = r"(\d+)(?:\(%rsp\)|\])"
    written = set(re.findall(rf"(?:mov %eax, |str x3, \[sp, #){stack_slot}", loop))
    body = re.split(r"add \$\d+, %rdi|add x0, x0", loop)[0]
    assert set(re.findall(rf"(?:, |mov |sp, #){stack_slot}", re.sub(r".*\[x[0-5].*", "", body))) == written


@pytest.mark.parametrize("arch", ARCHES)
def test_hybrid_layer_pins_whole_layers(arch):
    assert thresholds_in(listing("hybrid-layer", arch, registers=10)[0]) == set(INNER[DEPTHS[INNER] <= 3])
    assert kernel_of(MODEL, "hybrid-layer", arch, registers=10).registers == 7


@pytest.mark.parametrize("arch", ARCHES)
def test_if_else_node_has_the_other_thresholds_in_its_code_and_no_table(arch):
    before, loop = listing("if-else-node", arch)
    assert thresholds_in(before) == set(LIKELIEST[:10])
    assert thresholds_in(loop) == set(LIKELIEST[10:])
    assert "forest_nodes" not in loop


def test_hybrid_node_has_code_for_each_pinned_node_and_native_node_looks_them_up():
    decisions = re.findall(r"cmpl %.*\n\t(?:mov.*\n.*\n\t)?(j|cmov)", listing("hybrid-node", registers=12)[1])
    assert (len(decisions), decisions[0], decisions[-1]) == (12, "j", "cmov")
    assert len(re.findall(r"cmp \$\d+, %eax\n\tje", listing("native-node", registers=12)[1])) == 12


@pytest.mark.parametrize(("share", "instruction"), [(0.5, "cmov"), (0.01, "j")])
def test_a_hybrid_branches_only_where_the_branch_can_be_predicted(share, instruction):
    rows = np.random.default_rng(0).random((2000, 2))
    model = DecisionTreeClassifier(max_depth=2).fit(rows, 1000 * (rows[:, 0] < share) + (rows[:, 1] < 0.5))
    model.tree_.weighted_n_node_samples[[1, 4]] = 2000 * share, 2000 * (1 - share)
    text = kernel_of(model, "hybrid-node").files["forest_part_0.S"].decode()
    assert re.findall(r"cmpl %r8d.*\n\t(?:mov.*\n.*\n\t)?(j|cmov)", text) == [instruction]


def test_a_full_pack_takes_the_feature_from_the_register_too():
    assert not re.search(r"cmpl .*\d\(%rdi\)", listing("hybrid-node", pack="full")[1])
    assert len(re.findall(r"cmpl .*\d\(%rdi\)", listing("hybrid-node", pack="split")[1])) == 20


def test_the_controls_hold_nothing_in_registers():
    before, loop = listing("hybrid-node", pack="none")
    assert len(re.findall(r"mov \d+\(%rsp\), %eax\n\tcmpl", loop)) == 20
    assert not re.search(r"%r\d|%xmm[2-9]", before + loop)
    assert not thresholds_in("".join(listing("hybrid-node", registers=0)))


def test_static_feature_holds_the_features_that_equation_2_ranks_first():
    tests_on_paths = MODEL.decision_path(ROWS).toarray()[:, INNER] @ np.eye(8)[TREE.feature[INNER]]
    scores = sum(times * (tests_on_paths == times).mean(axis=0) for times in range(1, 8))
    loaded = re.findall(r"mov (\d+)\(%rdi\), %r", listing("static-feature", registers=3)[1])
    assert [int(offset) // 4 for offset in loaded] == list(np.argsort(-scores)[:3])


@pytest.mark.parametrize("registers", [2, 8])
def test_dynamic_feature_loads_only_what_the_path_has_not_left_in_a_register(registers):
    def loads(node, held):
        if (feature := TREE.feature[node]) < 0:
            return 0
        after = held if feature in held else (*held, feature)[-registers:]
        return (
            (feature not in held)
            + loads(TREE.children_left[node], after)
            + loads(TREE.children_right[node], after)
        )

    assert listing("dynamic-feature", registers=registers)[1].count("(%rdi)") == loads(0, ()) < len(INNER)


@pytest.mark.parametrize(("arch", "free"), [("x86_64", 24), ("aarch64", 51)])
def test_registers_are_clamped_to_what_the_abi_leaves(arch, free):
    assert kernel_of(MODEL, "hybrid-node", arch, registers=99).registers == free


@pytest.mark.parametrize("method", METHODS)
def test_generation_is_deterministic(method):
    assert kernel_of(MODEL, method).digest == kernel_of(MODEL, method).digest


@pytest.mark.parametrize("method", ["dynamic-feature", "auto"])
def test_code_and_memory_are_linear_in_the_nodes(method):
    def bytes_for_a_node(trees):
        forest = import_forest(ExtraTreesRegressor(trees, random_state=0).fit(ROWS[:60], ROWS[:60, 0]))
        tracemalloc.start()
        kernel = generate(forest, TARGETS["x86_64-linux"], Options(method))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return np.array([sum(map(len, kernel.files.values())), peak]) / forest.nodes

    assert (bytes_for_a_node(200) < 1.25 * bytes_for_a_node(20)).all()
