//! Writes the tensors of same_bytes.cpp with the official crate: `same_bytes FILE`.
use safetensors::{tensor::TensorView, Dtype::*};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bytes: Vec<u8> = (0..48).collect();
    let dtypes = [U64, I64, F64, C64, F32, U32, I32, BF16, F16, U16, I16, F8_E4M3, F8_E5M2, I8, U8, BOOL];
    let mut tensors = Vec::new();
    for (number, dtype) in dtypes.into_iter().enumerate() {
        for name in ["é\t\"", "t"] {
            let view = TensorView::new(dtype, vec![1, 2, 3], &bytes[..6 * dtype.bitsize() / 8])?;
            tensors.push((format!("{name}{number}"), view));
        }
    }
    let path = std::env::args().nth(1).ok_or("usage: same_bytes FILE")?;
    Ok(std::fs::write(path, safetensors::serialize(tensors, None)?)?)
}
