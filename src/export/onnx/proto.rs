//! The Protocol Buffers messages of an ONNX file, with the names and numbers in the standard's `onnx.proto`.
//!
//! Only the fields that this crate writes are declared. `required` makes prost write a field that has its default value.

use prost::Message;

/// Values of `TensorProto.DataType`.
#[derive(Clone, Copy)]
pub enum DataType {
    Int64 = 7,
    Bool = 9,
    Double = 11,
}

/// `AttributeProto.AttributeType.INT`.
pub const INT_ATTRIBUTE: i32 = 2;

#[derive(Message)]
pub struct ModelProto {
    #[prost(int64, required, tag = 1)]
    pub ir_version: i64,
    #[prost(string, required, tag = 2)]
    pub producer_name: String,
    #[prost(string, required, tag = 3)]
    pub producer_version: String,
    #[prost(message, required, tag = 7)]
    pub graph: GraphProto,
    #[prost(message, repeated, tag = 8)]
    pub opset_import: Vec<OperatorSetIdProto>,
    #[prost(message, repeated, tag = 14)]
    pub metadata_props: Vec<StringStringEntryProto>,
}

#[derive(Message)]
pub struct OperatorSetIdProto {
    /// Empty for the standard operators.
    #[prost(string, required, tag = 1)]
    pub domain: String,
    #[prost(int64, required, tag = 2)]
    pub version: i64,
}

#[derive(Message)]
pub struct StringStringEntryProto {
    #[prost(string, required, tag = 1)]
    pub key: String,
    #[prost(string, required, tag = 2)]
    pub value: String,
}

#[derive(Message)]
pub struct GraphProto {
    /// In topological order.
    #[prost(message, repeated, tag = 1)]
    pub node: Vec<NodeProto>,
    #[prost(string, required, tag = 2)]
    pub name: String,
    #[prost(message, repeated, tag = 5)]
    pub initializer: Vec<TensorProto>,
    #[prost(message, repeated, tag = 11)]
    pub input: Vec<ValueInfoProto>,
    #[prost(message, repeated, tag = 12)]
    pub output: Vec<ValueInfoProto>,
}

#[derive(Message)]
pub struct NodeProto {
    #[prost(string, repeated, tag = 1)]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = 2)]
    pub output: Vec<String>,
    #[prost(string, required, tag = 4)]
    pub op_type: String,
    #[prost(message, repeated, tag = 5)]
    pub attribute: Vec<AttributeProto>,
}

#[derive(Message)]
pub struct AttributeProto {
    #[prost(string, required, tag = 1)]
    pub name: String,
    #[prost(int64, required, tag = 3)]
    pub i: i64,
    #[prost(int32, required, tag = 20)]
    pub r#type: i32,
}

#[derive(Message)]
pub struct TensorProto {
    #[prost(int64, repeated, packed = "false", tag = 1)]
    pub dims: Vec<i64>,
    #[prost(int32, required, tag = 2)]
    pub data_type: i32,
    #[prost(string, required, tag = 8)]
    pub name: String,
    /// The elements in row-major order, little-endian.
    #[prost(bytes = "vec", required, tag = 9)]
    pub raw_data: Vec<u8>,
}

#[derive(Message)]
pub struct ValueInfoProto {
    #[prost(string, required, tag = 1)]
    pub name: String,
    #[prost(message, required, tag = 2)]
    pub r#type: TypeProto,
}

#[derive(Message)]
pub struct TypeProto {
    #[prost(message, required, tag = 1)]
    pub tensor_type: TensorType,
}

/// `TypeProto.Tensor`.
#[derive(Message)]
pub struct TensorType {
    #[prost(int32, required, tag = 1)]
    pub elem_type: i32,
    #[prost(message, required, tag = 2)]
    pub shape: TensorShapeProto,
}

#[derive(Message)]
pub struct TensorShapeProto {
    #[prost(message, repeated, tag = 1)]
    pub dim: Vec<Dimension>,
}

/// `TensorShapeProto.Dimension`. Exactly one field is set.
#[derive(Message)]
pub struct Dimension {
    #[prost(int64, optional, tag = 1)]
    pub dim_value: Option<i64>,
    #[prost(string, optional, tag = 2)]
    pub dim_param: Option<String>,
}
