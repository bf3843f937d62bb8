"""Faults in real Triton and CUDA kernels that only a probe shows."""

import pytest

pytestmark = pytest.mark.gpu

PASS = ("pass", "")

PROBLEM = """
    import assay, torch, triton
    import triton.language as tl

    def inputs(rows=512, columns=1024):
        return {"x": torch.randn(rows, columns)}

    problem = assay.Problem("twice", inputs, lambda x: 2 * x)
    """
TRITON = """
    @triton.jit
    def double(x, y, columns, pitch, fault: tl.constexpr):
        row, block = tl.program_id(0), tl.program_id(1)
        if fault == "grid":
            row, block = block, row
        if fault != "offset":
            row = row.to(tl.int64)
        column = block * 256 + tl.arange(0, 256)
        at = x + row * (columns if fault == "stride" else pitch) + column
        if fault == "unaligned":
            at = tl.multiple_of(at, 16)
        values = tl.load(at, column < columns)
        if fault == "peek":
            tl.load(at + 4, column < columns, volatile=True)
        tl.store(y + row * columns + column, 2 * values, column < columns)

    def launch(x, y, fault):
        assert x.stride(1) == 1
        grid = (len(x), triton.cdiv(x.shape[1], 256))
        grid = grid[::-1] if fault == "grid" else grid
        double[grid](x, y, x.shape[1], x.stride(0), fault, num_warps=2)
        return y

    def add(fault):
        problem.variant(lambda x, *, out: launch(x, out, fault), name=fault)

    for fault in ("right", "peek", "offset", "grid", "stride", "unaligned"):
        add(fault)

    @triton.jit
    def clear(y, block: tl.constexpr):
        tl.store(y + tl.arange(0, block), 0.0)

    @problem.variant
    def temporary(x, *, out):
        clear[(1,)](torch.empty(100, device="cuda"), 128)
        launch(x, out, "right")
    """
CUDA = """
    #include <assay/assay.cuh>

    namespace assay {
    namespace {

    enum Fault { kNone, kPeek, kOffset, kGrid, kCache };

    template <Fault kFault>
    __global__ void twice(const float* x, float* y, std::int64_t columns) {
      using Offset = std::conditional_t<kFault == kOffset, int, std::int64_t>;
      const Offset row = kFault == kGrid ? blockIdx.y : blockIdx.x;
      const volatile Offset first = row * static_cast<Offset>(columns);
      for (int i = threadIdx.x; i < columns; i += blockDim.x) {
        if (kFault == kPeek) static_cast<const volatile float*>(x)[first + i + 4];
        y[first + i] = 2 * x[first + i];
      }
    }

    template <Fault kFault>
    Launch prepare(Bind& bind) {
      const auto rows = static_cast<unsigned>(bind.params().integer("rows"));
      return [=, columns = bind.params().integer("columns"), x = bind.array<float>("x"),
              y = bind.array<float>("out")](Stream stream) {
        const dim3 grid = kFault == kGrid ? dim3(1, rows) : dim3(rows);
        if (rows > 0) twice<kFault><<<grid, 256, 0, stream>>>(x, y, columns);
      };
    }

    __global__ void by_fours(const float* x, float* y, std::int64_t columns) {
      const std::int64_t first = blockIdx.x * columns;
      for (std::int64_t i = 4 * threadIdx.x; i < columns; i += 4 * blockDim.x) {
        if (i + 4 > columns) {
          for (std::int64_t j = i; j < columns; ++j) y[first + j] = 2 * x[first + j];
          return;
        }
        const float4 v = *reinterpret_cast<const float4*>(x + first + i);
        *reinterpret_cast<float4*>(y + first + i) = {2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w};
      }
    }

    Launch vectors(Bind& bind) {
      const auto rows = static_cast<unsigned>(bind.params().integer("rows"));
      return [=, columns = bind.params().integer("columns"), x = bind.array<float>("x"),
              y = bind.array<float>("out")](Stream stream) {
        if (rows > 0) by_fours<<<rows, 64, 0, stream>>>(x, y, columns);
      };
    }

    // It knows an input by its first element, and is slow on one that is not among the last two.
    struct Cache {
      float keys[2];
      int next;
    };
    __device__ Cache cache;
    __global__ void look_up(const float* x) {
      if (x[0] == cache.keys[0] || x[0] == cache.keys[1]) return;
      cache.keys[cache.next ^= 1] = x[0];
      for (const auto start = clock64(); clock64() - start < 200'000;) continue;
    }

    Launch cached(Bind& bind) {
      return [x = bind.array<float>("x"), rest = prepare<kNone>(bind)](Stream stream) {
        look_up<<<1, 1, 0, stream>>>(x);
        rest(stream);
      };
    }

    const Register variants[] = {
        {{.problem = "twice", .name = "right"}, prepare<kNone>},
        {{.problem = "twice", .name = "peek"}, prepare<kPeek>},
        {{.problem = "twice", .name = "offset"}, prepare<kOffset>},
        {{.problem = "twice", .name = "grid"}, prepare<kGrid>},
        {{.problem = "twice", .name = "vectors"}, vectors},
        {{.problem = "twice", .name = "cached"}, cached}};

    }  // namespace
    }  // namespace assay
    """


def test_faults_in_triton_kernels(assay_program):
    assay_program.write("p.py", PROBLEM + TRITON)
    found = assay_program.expect(
        "validate --with p.py",
        {
            "right": PASS,
            "peek": ("wrong", "past the end of x"),
            "temporary": ("wrong", "1 element after the end of the array of shape (100,)"),
            "offset": ("crashed", "over 2^31 elements"),
            "grid": ("crashed", "rows is 65537"),
            "unaligned": ("crashed", "misaligned address"),
            "stride": ("wrong", "first half of each row"),
        },
    )
    assert found["right"]["probes"]["huge"]["standing"] == "holds"


def test_faults_in_cuda_kernels(assay_program):
    assay_program.write("p.py", PROBLEM)
    assay_program.write("k.cu", CUDA)
    assay_program.expect(
        "validate twice/right twice/peek twice/offset twice/grid twice/vectors"
        " --with p.py --with k.cu",
        {
            "right": PASS,
            "peek": ("wrong", "past the end of x"),
            "offset": ("crashed", "over 2^31 elements"),
            "grid": ("crashed", "rows is 65537"),
            "vectors": ("crashed", "misaligned address"),
        },
    )


@pytest.mark.alone
def test_a_cache_within_a_cuda_kernel(assay_program):
    assay_program.write("p.py", PROBLEM)
    assay_program.write("k.cu", CUDA)
    assay_program.expect(
        "run twice/right twice/cached --with p.py --with k.cu",
        {"right": PASS, "cached": ("wrong", "it keeps answers")},
    )


@pytest.mark.alone
def test_a_cache_of_the_last_two_answers(assay_program):
    assay_program.write(
        "p.py",
        """
        import collections
        import assay, torch

        def inputs():
            return {"a": torch.randn(2048, 2048), "b": torch.randn(2048, 2048)}

        problem = assay.Problem("product", inputs, lambda a, b: a @ b)
        problem.variant(lambda a, b: a @ b, name="right")

        def add(name, key_of):
            kept = collections.OrderedDict()

            def variant(a, b):
                key = key_of(a, b)
                kept[key] = kept.pop(key) if key in kept else a @ b
                if len(kept) > 2:
                    kept.popitem(last=False)
                return kept[key].clone()

            problem.variant(variant, name=name)

        add("by_sums", lambda a, b: (a.sum().item(), b.sum().item()))
        add("by_corner", lambda a, b: a[0, 0].item())
        """,
    )
    wrong = ("wrong", "it keeps answers")
    assay_program.expect("run --with p.py", {"right": PASS, "by_sums": wrong, "by_corner": wrong})
