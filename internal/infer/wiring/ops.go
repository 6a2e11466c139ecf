package wiring

import "strings"

// The ops that a Flow has beside TensorFlow's, or under another name.
const (
	Weight    = "Weight"    // a variable that a checkpoint holds
	Input     = "Input"     // data from outside: a placeholder, a queue, an iterator
	Const     = "Const"     // a constant
	Identity  = "Identity"  // its first input
	Tuple     = "IdentityN" // each output is the input of the same number
	Loop      = "Loop"      // a loop's variable: its first value, then its next
	Either    = "Either"    // one of its inputs, as the branches of a cond end, the false one first; with condition, the op that chooses
	Assign    = "Assign"    // its first input, a Weight, is updated from the others
	MatMul    = "MatMul"    // with transpose_a and transpose_b
	Einsum    = "Einsum"    // with equation
	Conv      = "Conv"      // data and kernel, in any number of dimensions; with strides, dilations and data_format
	Depthwise = "Depthwise" // as Conv
	Deconv    = "Deconv"    // output shape, kernel and data
	Gather    = "Gather"    // table and indices
	BatchNorm = "BatchNorm" // data, scale, offset, mean and variance
	Add       = "Add"       // any number of terms
	Mul       = "Mul"       // any number of factors
	Concat    = "Concat"    // its parts in order; an input that is a Const is the axis
	Stack     = "Pack"      // its parts in order
	Split     = "Split"     // axis and data; with num_split
	Reshape   = "Reshape"   // data and shape
	Transpose = "Transpose" // data and permutation
)

// sameOps lists the ops that mean the same, under the name that a Flow uses.
var sameOps = map[string]string{
	Input: "Placeholder PlaceholderV2 PlaceholderWithDefault IteratorGetNext IteratorGetNextSync " +
		"QueueDequeue QueueDequeueV2 QueueDequeueMany QueueDequeueManyV2 QueueDequeueUpTo QueueDequeueUpToV2",
	Const: "HostConst",
	Identity: "RefIdentity Snapshot ReadVariableOp Enter RefEnter Exit RefExit Switch RefSwitch NextIteration " +
		"RefNextIteration Cast CheckNumerics CheckNumericsV2 EnsureShape Print PreventGradient",
	Either: "Merge RefMerge",
	Assign: "AssignVariableOp AssignAdd AssignSub AssignAddVariableOp AssignSubVariableOp",

	MatMul:    "BatchMatMul BatchMatMulV2 BatchMatMulV3 SparseMatMul",
	Einsum:    "XlaEinsum",
	Conv:      "Conv2D Conv3D",
	Depthwise: "DepthwiseConv2dNative",
	Deconv:    "Conv2DBackpropInput Conv3DBackpropInputV2",
	Gather:    "GatherV2 ResourceGather",
	BatchNorm: "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3",

	Add:             "AddV2 AddN BiasAdd BiasAddV1 AccumulateNV2",
	Mul:             "MulNoNan",
	"Div":           "RealDiv DivNoNan",
	"Mod":           "FloorMod TruncateMod",
	Concat:          "ConcatV2",
	"Select":        "SelectV2",
	"Pad":           "PadV2 MirrorPad",
	"MaxPool":       "MaxPoolV2 MaxPool3D",
	"AvgPool":       "AvgPool3D",
	"Reverse":       "ReverseV2 ReverseSequence",
	"Softmax":       "LogSoftmax",
	"DynamicStitch": "ParallelDynamicStitch",
	"CudnnRNN":      "CudnnRNNV2 CudnnRNNV3",

	"ListWrite": "TensorArrayWriteV2 TensorArrayWriteV3 TensorListSetItem TensorListPushBack " +
		"TensorArrayScatterV2 TensorArrayScatterV3",
}

// manner is how an op treats its inputs, as far as the reduction cares.
type manner uint8

const (
	ordered   manner = iota // it reads all its inputs, and their order matters
	symmetric               // it reads them all, in any order
	firstOnly               // the others only say how, as a reshape's shape does
	reducing                // likewise, and it sums a weight up to a penalty or a norm
	blind                   // it reads no values, at most a shape
	weighing                // it is a layer even where its data is a constant
)

var manners = byMember(map[manner]string{
	symmetric: "Add Sub Mul Div Maximum Minimum SquaredDifference Either Select " +
		"Equal NotEqual Greater GreaterEqual Less LessEqual",
	firstOnly: "Identity Reshape Transpose ExpandDims Squeeze Slice StridedSlice SplitV Tile BroadcastTo Pad Reverse " +
		"SpaceToBatchND BatchToSpaceND ResizeBilinear ResizeNearestNeighbor DynamicPartition " +
		"FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel",
	reducing: "Sum Mean Max Min Prod L2Loss",
	blind:    "Shape ShapeN Size Rank ZerosLike OnesLike VariableShape IsVariableInitialized VarIsInitializedOp Assert",
	weighing: "MatMul Einsum Conv Depthwise Deconv Gather",
})

// operands returns the inputs whose values reach a node's output.
func (n *Node) operands() []Value {
	first, end := 0, len(n.Inputs)
	switch m := manners[n.Op]; {
	case m == blind:
		end = 0
	case m == firstOnly || m == reducing:
		end = 1
	case n.Op == Split || n.Op == Deconv || n.Op == "Select":
		first = 1
	case n.Op == "ListWrite": // its value, which stands third or else last
		end = min(end, 3)
		first = max(end-1, 0)
	}
	end = min(end, len(n.Inputs))
	return n.Inputs[min(first, end):end]
}

// marks are what happened to a value since it left a layer or a join. They tell
// twins apart, but a difference in them alone never parts two layers.
type marks uint32

const (
	squared marks = 1 << iota
	absolute
	turned // transposed
	mixed  // with other rows, as by a graph's edges; of a weight, with noise
	negated
	divisor
	rooted
	stopped
	scaled
	shifted
	softmax
	firstActivation
)

// minorMarks also come with norms, masks and losses, so they are the last to be compared.
const minorMarks = squared | absolute | turned | mixed

// mixingOps leave the mark mixed where the other operands are constants or the model's inputs.
var mixingOps = byMember(map[bool]string{
	true: "MatMul Einsum Gather GatherNd SparseTensorDenseMatMul SegmentSum SegmentMean UnsortedSegmentSum",
})

// activations are the other functions that leave a mark, with what a report calls them.
var activations = []struct{ op, words string }{
	{"Relu", "a ReLU"}, {"Relu6", "a ReLU6"}, {"LeakyRelu", "a leaky ReLU"}, {"Elu", "an ELU"}, {"Selu", "a SELU"},
	{"Tanh", "a tanh"}, {"Sigmoid", "a sigmoid"}, {"Softplus", "a softplus"}, {"Softsign", "a softsign"},
	{"Erf", "a GELU"}, {"Exp", "an exponential"}, {"Log", "a logarithm"}, {"Sin", "a sine"}, {"Cos", "a cosine"},
	{"MaxPool", "a max pool"}, {"AvgPool", "an average pool"}, {"Max", "a maximum"}, {"Reverse", "a reversal"},
}

var opMarks = func() map[string]marks {
	table := map[string]marks{
		"Square": squared, "Pow": squared, "Abs": absolute,
		"Neg": negated, "Rsqrt": rooted, "Sqrt": rooted, "StopGradient": stopped, "Softmax": softmax,
	}
	for i, activation := range activations {
		table[activation.op] = firstActivation << i
	}
	return table
}()

var canonical = byMember(sameOps)

// Canonical returns the name that a Flow has for one of TensorFlow's ops.
func Canonical(op string) string {
	if usual, ok := canonical[op]; ok {
		return usual
	}
	return op
}

// byMember turns a table of groups, each a list of words, into one from word to group.
func byMember[G comparable](groups map[G]string) map[string]G {
	table := map[string]G{}
	for group, members := range groups {
		for member := range strings.FieldsSeq(members) {
			table[member] = group
		}
	}
	return table
}
