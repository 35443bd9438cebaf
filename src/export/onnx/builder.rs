//! [`GraphBuilder`]: appends constants and nodes to an ONNX graph, and names their tensors.

use super::proto::{
    AttributeProto, DataType, Dimension, GraphProto, INT_ATTRIBUTE, NodeProto, TensorProto, TensorShapeProto,
    TensorType, TypeProto, ValueInfoProto,
};

/// A tensor of the graph.
#[derive(Clone, Copy)]
pub struct Tensor(usize);

impl Tensor {
    /// The input of the graph.
    pub const SAMPLES: Self = Self(0);

    fn to_name(self) -> String {
        if self.0 == 0 { "samples".to_owned() } else { format!("t{}", self.0) }
    }
}

/// The element type of a constant.
pub trait Element: Copy {
    const DATA_TYPE: DataType;

    fn encode_slice(values: &[Self]) -> Vec<u8>;
}

impl Element for f64 {
    const DATA_TYPE: DataType = DataType::Double;

    fn encode_slice(values: &[Self]) -> Vec<u8> {
        values.iter().flat_map(|value| value.to_le_bytes()).collect()
    }
}

impl Element for i64 {
    const DATA_TYPE: DataType = DataType::Int64;

    fn encode_slice(values: &[Self]) -> Vec<u8> {
        values.iter().flat_map(|value| value.to_le_bytes()).collect()
    }
}

impl Element for bool {
    const DATA_TYPE: DataType = DataType::Bool;

    fn encode_slice(values: &[Self]) -> Vec<u8> {
        values.iter().map(|&value| u8::from(value)).collect()
    }
}

pub struct GraphBuilder {
    graph: GraphProto,
    latest_tensor: Tensor,
}

impl GraphBuilder {
    /// Creates a graph whose input is N × `input_count` doubles.
    pub fn new(input_count: usize) -> Self {
        let input = describe_batch(Tensor::SAMPLES.to_name(), DataType::Double, &[input_count]);
        let graph = GraphProto { name: "net".to_owned(), input: vec![input], ..GraphProto::default() };
        Self { graph, latest_tensor: Tensor::SAMPLES }
    }

    pub fn into_graph(self) -> GraphProto {
        self.graph
    }

    /// Adds a constant, with `values` in row-major order.
    pub fn add_constant<T: Element>(&mut self, shape: &[usize], values: &[T]) -> Tensor {
        let tensor = self.create_tensor();
        self.graph.initializer.push(TensorProto {
            dims: shape.iter().map(|&len| len as i64).collect(),
            data_type: T::DATA_TYPE as i32,
            name: tensor.to_name(),
            raw_data: T::encode_slice(values),
        });
        tensor
    }

    /// Adds a one-dimensional constant.
    pub fn add_vector<T: Element>(&mut self, values: &[T]) -> Tensor {
        self.add_constant(&[values.len()], values)
    }

    /// Adds a constant that broadcasts over the columns of a matrix. A single value broadcasts over the rows too.
    pub fn add_column<T: Element>(&mut self, values: &[T]) -> Tensor {
        self.add_constant(&[values.len(), 1], values)
    }

    pub fn add_node(&mut self, operator: &str, inputs: &[Tensor]) -> Tensor {
        self.add_node_with(operator, inputs, &[])
    }

    /// Adds a node with integer attributes.
    pub fn add_node_with(&mut self, operator: &str, inputs: &[Tensor], attributes: &[(&str, i64)]) -> Tensor {
        let output = self.create_tensor();
        self.push_node(operator, inputs, attributes, output.to_name());
        output
    }

    /// Adds a binary node whose second input is the constant column `values`.
    pub fn add_column_node<T: Element>(&mut self, operator: &str, matrix: Tensor, values: &[T]) -> Tensor {
        let column = self.add_column(values);
        self.add_node(operator, &[matrix, column])
    }

    /// Adds a node whose second input is the constant vector `values`, such as indices or axes.
    pub fn add_vector_node(&mut self, operator: &str, matrix: Tensor, values: &[i64]) -> Tensor {
        let vector = self.add_vector(values);
        self.add_node(operator, &[matrix, vector])
    }

    pub fn add_cast(&mut self, tensor: Tensor, data_type: DataType) -> Tensor {
        self.add_node_with("Cast", &[tensor], &[("to", data_type as i64)])
    }

    /// Makes `tensor` an output of the graph. Its shape is N followed by `sample_shape`.
    pub fn add_output(&mut self, name: &str, tensor: Tensor, data_type: DataType, sample_shape: &[usize]) {
        self.push_node("Identity", &[tensor], &[], name.to_owned());
        self.graph.output.push(describe_batch(name.to_owned(), data_type, sample_shape));
    }

    fn create_tensor(&mut self) -> Tensor {
        self.latest_tensor.0 += 1;
        self.latest_tensor
    }

    fn push_node(&mut self, operator: &str, inputs: &[Tensor], attributes: &[(&str, i64)], output: String) {
        let to_attribute =
            |&(name, i): &(&str, i64)| AttributeProto { name: name.to_owned(), i, r#type: INT_ATTRIBUTE };
        self.graph.node.push(NodeProto {
            input: inputs.iter().map(|input| input.to_name()).collect(),
            output: vec![output],
            op_type: operator.to_owned(),
            attribute: attributes.iter().map(to_attribute).collect(),
        });
    }
}

/// Describes a tensor whose shape is the dynamic batch size N, followed by `sample_shape`.
fn describe_batch(name: String, data_type: DataType, sample_shape: &[usize]) -> ValueInfoProto {
    let mut dim = vec![Dimension { dim_value: None, dim_param: Some("N".to_owned()) }];
    dim.extend(sample_shape.iter().map(|&len| Dimension { dim_value: Some(len as i64), dim_param: None }));
    let tensor_type = TensorType { elem_type: data_type as i32, shape: TensorShapeProto { dim } };
    ValueInfoProto { name, r#type: TypeProto { tensor_type } }
}
