"""Definitions that have many right answers: samplers and top-k indexers."""

import json

import pytest
import torch
from assay.api.references import UnjudgedError
from assay.formats import indexers
from assay.formats.sampling import Sampling
from assay.formats.token_laws import Law, misfit_of

SAMPLER = """
import torch

def run(probs, top_k, top_p):
    p, order = probs.sort(-1, descending=True)
    p = p * (torch.arange(p.shape[-1], device=p.device) < top_k[:, None])
    p = p / p.sum(-1, keepdim=True)
    p = p * (p.cumsum(-1) - p <= top_p[:, None])
    return order.gather(-1, torch.multinomial(p, 1))[:, 0]
"""

MISTAKES = {
    "argmax": ("torch.multinomial(p, 1)", "p.argmax(-1, keepdim=True)"),
    "uniform": ("multinomial(p, 1)", "multinomial((p > 0).float(), 1)"),
    "squared": ("multinomial(p, 1)", "multinomial(p**2.5, 1)"),
    "no top_k": ("< top_k[:, None]", ">= 0"),
    "one more": ("< top_k[:, None]", "<= top_k[:, None]"),
    "no top_p": ("<= top_p[:, None]", "<= 2"),
    "without the crossing token": ("- p <= top_p[:, None]", "<= top_p[:, None].maximum(p[:, :1])"),
    "not renormalised": ("p / p.sum(-1, keepdim=True)", "p"),
    "out of range": ("[:, 0]", "[:, 0] - 2000"),
}


def sampler(code):
    scope = {}
    exec(code, scope)
    return scope["run"]


def sampling_input(rows):
    torch.manual_seed(rows)
    probs = torch.randn(rows, 2000).softmax(-1)
    return {"probs": probs, "top_k": torch.full([rows], 50), "top_p": torch.full([rows], 0.9)}


def trial_of(function, rows):
    given = sampling_input(rows)
    return Sampling(sampler(SAMPLER), list(given)).trial(lambda x: {"out": function(**x)}, given)


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize("mistake", ["", *MISTAKES])
def test_many_draws_tell_a_wrong_sampler_from_a_right_one(mistake, rows, device):
    code = SAMPLER.replace(*MISTAKES[mistake]) if mistake else SAMPLER
    assert bool(trial_of(sampler(code), rows)) == bool(mistake)


@pytest.mark.parametrize(
    "k", ["top_k", "top_k.clamp(max=8)", "top_k.where(top_k <= 32, 2000)"], ids=str
)
def test_a_large_top_k_is_tried_even_if_the_workload_is_peaked(k, device):
    given = sampling_input(8)
    given["probs"] = (30 * torch.randn(8, 2000)).softmax(-1)
    function = sampler(SAMPLER.replace("< top_k[", f"< {k}["))
    said = Sampling(sampler(SAMPLER), list(given)).trial(lambda x: {"out": function(**x)}, given)
    assert said.endswith("where many tokens are likely") if k != "top_k" else not said


def test_a_vocabulary_of_one_token_is_judged():
    given = sampling_input(2) | {"probs": torch.ones(2, 1)}
    sampling = Sampling(sampler(SAMPLER), list(given))
    assert not sampling.trial(lambda x: {"out": sampling.reference(**x)}, given)


@pytest.mark.parametrize(
    ("k", "p", "possible", "certain"),
    [
        (1, 1, "01000", "01000"),
        (2, 1, "11010", "01000"),  # either of two equal tokens may be the second
        (3, 1, "11010", "11010"),
        (0, 1, "11011", "11011"),  # one of no probability is never drawn
        (9, 0, "01000", "01000"),
        (0, 0.49, "01000", "01000"),
        (0, 0.5, "11010", "01000"),  # a rounding decides whether the first reaches p
        (0, 0.8, "11010", "11010"),
        (0, 0.89, "11011", "11011"),
        (2, 0.6, "11010", "01000"),  # the first has 8/11 with one of them, and 8/14 with both
        (3, 0.55, "01000", "01000"),  # the first has 4/7 of what top-k leaves
    ],
)
def test_a_token_on_the_edge_of_a_filter_may_stay_or_go(k, p, possible, certain):
    law = Law(torch.tensor([[3, 8, 0, 3, 2]]) / 16, torch.tensor([k]), torch.tensor([float(p)]))
    assert law.possible[0].tolist() == [one == "1" for one in possible]
    assert (law.certain & law.possible)[0].tolist() == [one == "1" for one in certain]


def test_draws_fail_only_where_chance_cannot_explain_them():
    """n draws all fall in the first 1/32 with a chance of 32^-n. There are 124 such counts."""
    assert 124 * 32.0**-8 < 5e-10 < 124 * 32.0**-7
    assert not misfit_of(torch.zeros(2, 7), 0)
    assert "100% of 8 fall on the likeliest tokens" in misfit_of(torch.zeros(2, 8), 0)


def test_a_reference_that_filters_otherwise_is_unjudged():
    given = sampling_input(2)
    jointly = sampler(SAMPLER.replace(*MISTAKES["not renormalised"]))
    with pytest.raises(UnjudgedError, match="after top_k and then top_p"):
        Sampling(jointly, list(given)).check_for(given)


INDEXER = """
import torch

def run(q_index_fp8, k_index_cache_fp8, weights, seq_lens, block_table):
    pages = k_index_cache_fp8.flatten(1)
    keys = pages[:, :64].contiguous().view(torch.float8_e4m3fn).float().view(-1, 16)
    keys = keys * pages[:, 64:].contiguous().view(torch.float32).view(-1, 1)
    chosen = torch.full([len(seq_lens), 6], -1, dtype=torch.int32, device=keys.device)
    for row, length in enumerate(seq_lens.tolist()):
        tokens = (4 * block_table[row, :, None] + torch.arange(4, device=keys.device)).flatten()
        scores = weights[row] @ (q_index_fp8[row].float() @ keys[tokens[:length]].T).relu()
        chosen[row, :length] = tokens[scores.topk(min(6, length)).indices]
    return chosen

def make(sizes, device):
    table = torch.randperm(24, device=device).view(2, 12).int()
    return {"seq_lens": torch.tensor([3, 45], device=device).int(), "block_table": table}
"""


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("return chosen", "return chosen.flip(-1)", ""),
        (".relu()", "", "and lacks token"),
        (".view(-1, 1)", ".view(-1, 1) ** -8", "and lacks token"),
        ("return chosen", "return chosen[:, [0, 0, 2, 3, 4, 5]]", "3 tokens, 2 of them distinct"),
        ("return chosen", "return chosen.flip(0)", "not of its sequence"),
        ("seq_lens.tolist()", "[4, 45]", "not of its sequence"),
    ],
)
def test_an_indexer_must_give_the_best_tokens_in_any_order(old, new, cause, device):
    torch.manual_seed(1)
    scope = {}
    exec(INDEXER.replace(old, new), scope)
    inputs = {
        "q_index_fp8": torch.randn(2, 5, 16).to(torch.float8_e4m3fn),
        "k_index_cache_fp8": indexers.random_cache([24, 4, 1, 20], torch.int8),
        "weights": torch.randn(2, 5),
        **scope["make"]({}, device),
    }
    said = indexers.check_for(inputs)({"out": scope["run"](**inputs)})
    assert cause in said and bool(said) == bool(cause)


def add_definition(program, name, code, inputs, output, **more):
    """A tensor is a shape and a type. Those that `make` gives are custom."""

    def tensors(forms):
        return {x: {"shape": shape.split(), "dtype": dtype} for x, (shape, dtype) in forms.items()}

    definition = {
        "name": name,
        "axes": {"rows": {"type": "var"}},
        "inputs": tensors(inputs),
        "outputs": tensors({"tokens": output}),
        "reference": code,
        "custom_inputs_entrypoint": "make",
    }
    custom = {x: {"type": "custom"} for x in inputs if f'"{x}":' in code}
    program.write(f"{name}.json", json.dumps(definition | more))
    program.write(f"{name}.jsonl", json.dumps({"uuid": "a", "axes": {"rows": 2}, "inputs": custom}))
    return f" --with {name}.json"


def add_solution(program, definition, name, code, writes=False):
    spec = {"language": "python", "entry_point": "m.py::run", "destination_passing_style": writes}
    sources = [{"path": "m.py", "content": code}]
    record = {"name": name, "definition": definition, "spec": spec, "sources": sources}
    program.write(f"{name}.json", json.dumps(record))
    return f" --with {name}.json"


def test_samplers_and_indexers_get_verdicts(assay_program):
    filters = """
def make(sizes, device):
    return {"top_k": torch.tensor([5, 30]).int(), "top_p": torch.tensor([0.9, 0.6])}
"""
    inputs = {
        "probs": ("rows 300", "float32"),
        "top_k": ("rows", "int32"),
        "top_p": ("rows", "float32"),
    }
    files = add_definition(
        assay_program, "draw", SAMPLER + filters, inputs, ("rows", "int64"), op_type="sampling"
    )
    writes = SAMPLER.replace("top_p):", "top_p, out):").replace("return ", "out[:] = ")
    files += add_solution(assay_program, "draw", "writes", writes, writes=True)
    files += add_solution(assay_program, "draw", "argmax", SAMPLER.replace(*MISTAKES["argmax"]))
    greedy = """
        import assay
        @assay.variant("draw", device="cpu", arrays="numpy")
        def greedy(probs, top_k, top_p):
            return probs.argmax(-1)
    """
    compiled = """
        #include <assay/assay.hpp>
        using namespace assay;
        const Register variant{{.problem = "draw", .name = "compiled"},
                               [](Bind&) -> CpuLaunch { return [] {}; }};
    """
    assay_program.write("greedy.py", greedy)
    assay_program.write("compiled.cpp", compiled)
    files += " --with greedy.py --with compiled.cpp"
    forms = [
        ("rows 5 16", "float8_e4m3fn"),
        ("24 4 1 20", "int8"),
        ("rows 5", "float32"),
        ("rows", "int32"),
        ("rows 12", "int32"),
    ]
    name, inputs = "dsa_topk_indexer_small", dict(zip(indexers.INPUTS, forms, strict=True))
    files += add_definition(assay_program, name, INDEXER, inputs, ("rows 6", "int32"))
    backwards = INDEXER.replace("return chosen", "return chosen.flip(-1)")
    files += add_solution(assay_program, name, "backwards", backwards)
    assay_program.expect(
        f"run {files} --samples 2 --tolerance 0,1",
        {
            "draw/eager": ("pass", ""),
            "writes": ("pass", ""),
            "argmax": ("wrong", "do not follow the probabilities"),
            "greedy": ("wrong", "do not follow the probabilities"),
            "compiled": ("unjudged", "only for Python"),
            f"{name}/eager": ("pass", ""),
            "backwards": ("pass", ""),
        },
    )
