#pragma once

/// What `--help` prints around the flags.
namespace tl::cli::help {

inline constexpr const char* overview =
    R"(Inspects, compares and exports the tensors in safetensors, GGUF, PyTorch and NumPy
files, sharded models and folders of them. Nothing in a file is ever executed.
)";

inline constexpr const char* program =
    R"(Where no such path exists, a model id opens that model from the Hugging Face cache.
Nothing is ever downloaded.

Exit status 2 always means trouble: bad usage, an unreadable file or a damaged tensor.
'tensorloupe-cli COMMAND --help' describes a command.

Examples:
  tensorloupe-cli ls model.safetensors
  tensorloupe-cli check openai-community/gpt2@main
  tensorloupe-cli stats checkpoint.pt --include '*.attn.*' --bins 32
  tensorloupe-cli diff reference.safetensors port.safetensors
  tensorloupe-cli diff original/ model-Q4_K_M.gguf
  tensorloupe-cli export checkpoint.pt --exclude 'optimizer*' -o weights.safetensors
  tensorloupe-cli series trainer-output/)";

inline constexpr const char* ls = R"(Examples:
  tensorloupe-cli ls model.safetensors
  tensorloupe-cli ls openai-community/gpt2 --include 'h.0.*')";

inline constexpr const char* stats = R"(min, max, mean and std (of the population) are over the finite values.

Examples:
  tensorloupe-cli stats checkpoint.pt --include '*.attn.*' --bins 32
  tensorloupe-cli stats model.safetensors --report statistics.html)";

inline constexpr const char* show = R"(Text shows the ends of a large tensor; --json has every value.

Examples:
  tensorloupe-cli show model.safetensors wte.weight --slice '0, :8')";

inline constexpr const char* check = R"(A folder is checked whole, with every tensor file in and below it.
Exit status: 0 if there are none, 1 if there are, 2 if something could not be read.

Examples:
  tensorloupe-cli check checkpoint-500/
  srun -n 32 tensorloupe-cli check model/ --part auto --results scan/
  tensorloupe-cli check model/ --results scan/)";

inline constexpr const char* diff = R"(Exit status: 0 identical or close, 1 different or with unpaired tensors,
2 trouble, 3 inconclusive: the error drifts, or not everything was compared.

Examples:
  Find the first layer at which a port goes wrong, and write a page about it:
    tensorloupe-cli diff reference.safetensors port.safetensors --report report.html
  Compare with a port that has other names or fused tensors, and keep the pairing:
    tensorloupe-cli diff reference.safetensors port.npz --match-values --save-rules rules.json
  Leave out the padding:
    tensorloupe-cli diff reference.safetensors port.safetensors --mask inputs.attention_mask
  Check a quantized model, or a merged LoRA:
    tensorloupe-cli diff original/ model-Q4_K_M.gguf
    tensorloupe-cli diff base/ merged/ --adapter lora/)";

inline constexpr const char* exporting = R"(The output appears whole or not at all, and an input is never overwritten.

Examples:
  Take the weights out of a training checkpoint:
    tensorloupe-cli export checkpoint.pt --exclude 'optimizer*' --strip-wrappers -o weights.safetensors
  Cast a model to BF16, but for its norms, and write it in shards:
    tensorloupe-cli export model/ --dtype bf16 --keep-dtype '*norm*' --max-shard-size 2GB -o half/
  Join the pieces of a DeepSpeed run:
    tensorloupe-cli export deepspeed-run/ --consolidate -o model.safetensors
  Give a checkpoint the names and layouts of another:
    tensorloupe-cli export model/ --like engine.safetensors --rules rules.json -o converted.safetensors)";

inline constexpr const char* series =
    R"(Exit status: 0 if nothing is abnormal, 1 if something is, 2 if a checkpoint was skipped.

Examples:
  tensorloupe-cli series trainer-output/
  tensorloupe-cli series step-100.pt step-200.pt step-300.pt)";

} // namespace tl::cli::help
