"""Small versions of well-known architectures, with the variable names of their usual implementations.

Where only the variables matter, a net has no forward pass.
"""
import tensorflow as tf

from graphs import dense, inputs, part, play
from nets import parameter


def variable(role, name, *shape, dtype=tf.float32):
    initializer = tf.random_normal_initializer(stddev=0.02) if len(shape) > 1 else tf.zeros_initializer()
    return play(tf.get_variable(name, shape, dtype, initializer), role)


def affine(role, scope, *shape, leaves=("kernel", "bias"), dtype=tf.float32):
    variable(role + "/kernel", scope + "/" + leaves[0], *shape, dtype=dtype)
    variable(role + "/bias", scope + "/" + leaves[1], shape[-1], dtype=dtype)


def conv(x, role, filters, name=None, size=1, layer=tf.layers.conv2d):
    with part(role, "kernel bias"):
        return layer(x, filters, size, padding="same", name=name)


def unet(filters=(2, 4), bottom=8, channels=3, classes=2):
    x, skips = inputs(8, 8, channels), []
    for i, count in enumerate(filters):
        x = conv(x, f"down{i}", count, f"down_{i}/conv", 2)
        skips.append(x)
    x = conv(x, "bottom", bottom, "bottleneck")
    for i, count in reversed(list(enumerate(filters))):
        x = conv(x, f"grow{i}", count, f"up_{i}/deconv", 2, tf.layers.conv2d_transpose)
        x = conv(tf.concat([x, skips[i]], 3), f"up{i}", count, f"up_{i}/conv")
    return conv(x, "mask", classes, "output_map")


def chain(role, size, widths):
    x = inputs(size)
    for i, units in enumerate(widths):
        x = dense(x, f"{role}/{i}", units)
    return x


def generator(role="g"):
    affine(role + "/project", "g_h0_lin", 3, 16, leaves=("Matrix", "bias"))
    for i, (before, after) in enumerate([(4, 2), (2, 3)], 1):
        variable(f"{role}/{i}/kernel", f"g_h{i}/w", 2, 2, after, before)
        variable(f"{role}/{i}/bias", f"g_h{i}/biases", after)


def discriminator():
    for i, (before, after) in enumerate([(3, 2), (2, 4)]):
        affine(f"d/{i}", f"d_h{i}_conv", 2, 2, before, after, leaves=("w", "biases"))
    affine("d/score", "d_h2_lin", 16, 1, leaves=("Matrix", "bias"))


def vae(pixels=9, heads=("mean", "log_var"), latent=2):
    affine("encode", "encoder/hidden", pixels, 6)
    if len(heads) == 1:
        for leaf, shape in ("kernel", (6, 2 * latent)), ("bias", (2 * latent,)):
            play(tf.get_variable(f"encoder/{heads[0]}/{leaf}", shape), "z/mean/" + leaf, "z/spread/" + leaf)
    else:
        affine("z/mean", "encoder/" + heads[0], 6, latent)
        affine("z/spread", "encoder/" + heads[1], 6, latent)
    affine("decode", "decoder/hidden", latent, 6)
    affine("pixels", "decoder/reconstruction", 6, pixels)


def mobilenet(filters=(4, 8, 8), classes=11, keras=False, quantized=False):
    def unit(role, slim_scope, keras_scope, depthwise, *shape):
        scope = keras_scope if keras else "MobilenetV1/" + slim_scope
        variable(role + "/kernel", scope + "/" + "depthwise_" * depthwise + ("kernel" if keras else "weights"), *shape)
        for leaf in "gamma", "moving_variance":
            variable(role + "/" + leaf, scope + ("_bn/" if keras else "/BatchNorm/") + leaf, shape[2 if depthwise else 3])
        for leaf in ("min", "max") * quantized:
            variable(role + "/" + leaf, scope + "/act_quant/" + leaf)

    unit("stem", "Conv2d_0", "conv1", False, 3, 3, 3, filters[0])
    for i, after in enumerate(filters[1:], 1):
        before = filters[i - 1]
        unit(f"depthwise{i}", f"Conv2d_{i}_depthwise", f"conv_dw_{i}", True, 3, 3, before, 1)
        unit(f"pointwise{i}", f"Conv2d_{i}_pointwise", f"conv_pw_{i}", False, 1, 1, before, after)
    if keras:
        affine("logits", "conv_preds", 1, 1, filters[-1], classes)
    else:
        affine("logits", "MobilenetV1/Logits/Conv2d_1c_1x1", 1, 1, filters[-1], classes, leaves=("weights", "biases"))


def densenet(growth=2, layers=3):
    x = conv(inputs(4, 4, 3), "stem", 4, "conv0")
    for block in 1, 2:
        for i in range(layers):
            grown = conv(x, f"block{block}/{i}", growth, f"block{block}/dense_layer.{i}/conv1")
            x = tf.concat([x, grown], 3)
        x = conv(x, f"transition{block}", 5, f"block{block}/transition/conv1")
    return dense(tf.reduce_mean(x, [1, 2]), "logits", 10, "linear")


def inception(branches=("Branch_0", "Branch_1", "Branch_2"), classes=12, auxiliary=False):
    x = inputs(4, 4, 3)
    for mixed in "3b", "3c":
        x = tf.concat([conv(x, f"{mixed}/{i}", 2, f"Mixed_{mixed}/{name}/Conv", i + 1)
                       for i, name in enumerate(branches)], 3)
        if auxiliary and mixed == "3b":
            conv(conv(x, "aux/reduce", 5, "AuxLogits/Conv2d_1b_1x1"), "aux/logits", classes, "AuxLogits/Conv2d_2b_1x1")
    return conv(x, "logits", classes, "Logits/Conv2d_1c_1x1")


def gpt2(layers=2, words=23, context=10, n=3, ported=False, split=False, dtype=tf.float32):
    """OpenAI's names and [1, in, out] kernels or, if ported, those of the transformers library."""
    def linear(scope, role, before, after):
        shape = (before, after) if ported else (1, before, after)
        affine(role, scope, *shape, leaves=("weight", "bias") if ported else "wb", dtype=dtype)

    def norm(scope, role):
        affine(role, scope, n, leaves=("gamma", "beta") if ported else "gb", dtype=dtype)

    with tf.variable_scope("transformer" if ported else "model"):
        variable("positions", "wpe" + "/embeddings" * ported, context, n, dtype=dtype)
        variable("words", "wte" + "/weight" * ported, words, n, dtype=dtype)
        for i in range(layers):
            with tf.variable_scope(f"h_._{i}" if ported else f"h{i}"):
                norm("ln_1", f"{i}/norm1")
                if split:
                    for name in "qkv":
                        linear(f"attn/{name}_proj", f"{i}/{name}", n, n)
                else:
                    linear("attn/c_attn", f"{i}/qkv", n, 3 * n)
                    for v, leaf in zip(tf.global_variables()[-2:], ("kernel", "bias")):
                        play(v, *[f"{i}/{name}/{leaf}" for name in "qkv"])
                linear("attn/c_proj", f"{i}/mix", n, n)
                norm("ln_2", f"{i}/norm2")
                linear("mlp/c_fc", f"{i}/up", n, 4 * n)
                linear("mlp/c_proj", f"{i}/down", 4 * n, n)
        norm("ln_f", "norm")


def vit(patches=4, classes=10, heads=None, first_norm=0):
    affine("patches", "embedding", 2, 2, 3, 6)
    variable("class", "cls", 1, 1, 6)
    variable("positions", "Transformer/posembed_input/pos_embedding", 1, patches + 1, 6)
    split = (heads, 6 // heads) if heads else (6,)
    for i in range(2):
        with tf.variable_scope(f"Transformer/encoderblock_{i}"):
            affine(f"{i}/norm", f"LayerNorm_{first_norm}", 6, leaves=("scale", "bias"))
            with tf.variable_scope(f"MultiHeadDotProductAttention_{first_norm + 1}"):
                for name in "query", "key", "value":
                    variable(f"{i}/{name}", name + "/kernel", 6, *split)
                variable(f"{i}/out", "out/kernel", *split, 6)
            affine(f"{i}/up", f"MlpBlock_{first_norm + 3}/Dense_0", 6, 8)
            affine(f"{i}/down", f"MlpBlock_{first_norm + 3}/Dense_1", 8, 6)
    affine("head", "head", 6, classes)


def wavenet(layers=3, speakers=0, stack="dilated_stack"):
    with tf.variable_scope("wavenet"):
        variable("causal", "causal_layer/filter", 2, 8, 3)
        if speakers:
            variable("speakers", "embeddings/gc_embedding", speakers, 3)
        for i in range(layers):
            shapes = [("filter", 2, 3, 3), ("gate", 2, 3, 3), ("dense", 1, 3, 3), ("skip", 1, 3, 5)]
            for name, *shape in shapes + [("gc_filter", 1, 3, 3), ("gc_gate", 1, 3, 3)] * bool(speakers):
                variable(f"{i}/{name}", f"{stack}/layer{i}/{name}", *shape)
        variable("post1", "postprocessing/postprocess1", 1, 5, 5)
        variable("post2", "postprocessing/postprocess2", 1, 5, 8)


def word2vec(words=40, size=4, names=("embeddings", "nce_weights", "nce_biases")):
    values = tf.random_uniform([words, size], -1, 1), tf.truncated_normal([words, size], stddev=0.5), tf.zeros([words])
    for role, name, value in zip(("table/in", "table/out", "bias"), names, values):
        play(tf.Variable(value, name=name), role)


def wide_and_deep(buckets=19, numbers=("age",), wide_optimizer="Ftrl", mode="eval"):
    columns = tf.feature_column
    job = columns.categorical_column_with_hash_bucket("job", buckets)
    model = tf.estimator.DNNLinearCombinedClassifier(
        "ckpt", [job], wide_optimizer, [columns.embedding_column(job, 3)] + [columns.numeric_column(n) for n in numbers],
        dnn_hidden_units=[7, 5], config=tf.estimator.RunConfig(model_dir="ckpt"))
    play(tf.train.get_or_create_global_step(), "step")
    features = dict({name: inputs(1) for name in numbers}, job=tf.placeholder(tf.string, [None, 1]))
    with part("estimator", lambda name: name):  # the library names both builds by the same code
        model.model_fn(features, tf.placeholder(tf.int32, [None, 1]), mode, model.config)


def experts(count=4, scope="expert_{}"):
    affine("in", "input", 7, 5)
    variable("gate", "moe/w_gate", 5, count)
    variable("noise", "moe/w_noise", 5, count)
    for i in range(count):
        variable(f"expert{i}/up", "moe/" + scope.format(i) + "/w_in", 5, 8)
        variable(f"expert{i}/down", "moe/" + scope.format(i) + "/w_out", 8, 5)
    affine("out", "output", 5, 3)


def nmt(source=21, target=17, top="dynamic_seq2seq"):
    variable("source", "embeddings/encoder/embedding_encoder", source, 3)
    variable("target", "embeddings/decoder/embedding_decoder", target, 3)
    with tf.variable_scope(top):
        affine("encoder", "encoder/rnn/basic_lstm_cell", 6, 12)
        variable("memory", "decoder/memory_layer/kernel", 3, 3)
        affine("decoder", "decoder/attention/basic_lstm_cell", 9, 12)
        variable("attention", "decoder/attention/attention_layer/kernel", 6, 3)
        variable("projection", "decoder/output_projection/kernel", 3, target)


def ssd(classes=7, backbone="FeatureExtractor"):
    for i, (before, after, anchors) in enumerate([(3, 4, 3), (4, 5, 6)]):
        leaves = "weights", "biases"
        affine(f"features{i}", f"{backbone}/Conv2d_{i}", 2, 2, before, after, leaves=leaves)
        affine(f"boxes{i}", f"BoxPredictor_{i}/BoxEncodingPredictor", 1, 1, after, 4 * anchors, leaves=leaves)
        affine(f"classes{i}", f"BoxPredictor_{i}/ClassPredictor", 1, 1, after, classes * anchors, leaves=leaves)


def yolo(classes=6):
    x = inputs(4, 4, 3)
    for scale, filters in enumerate((4, 6, 5)):
        x = conv(x, f"trunk{scale}", filters, size=2)
        conv(x, f"detect{scale}", 3 * (classes + 5))


def small_cnn(scopes, leaves, classes=10, transposed=False):
    """Two convolutions and two dense layers, under any library's names."""
    shapes = (2, 2, 1, 3), (2, 2, 3, 4), (16, 6), (6, classes)
    for i, (scope, shape) in enumerate(zip(scopes, shapes)):
        variable(f"{i}/kernel", scope + leaves[0], *(shape[::-1] if transposed and len(shape) == 2 else shape))
        variable(f"{i}/bias", scope + leaves[1], shape[-1])


def long_stack(extra=(), norms=()):
    """Forty auto-numbered layers, no two neighbours of one width, with a square one after those in extra."""
    x = inputs(6)
    for i, units in enumerate("2343524253423545232435342523454232534253"):
        x = dense(x, f"layer{i}", int(units))
        if i in extra:
            x = dense(x, f"extra{i}", int(units))
        if i in norms:
            with part(f"norm{i}", parameter):
                x = tf.contrib.layers.layer_norm(x)


def text_cnn(words=30, filters=4, classes=2):
    """Every scope spells out its layer's size."""
    variable("words", f"lookup_{words}x3/table", words, 3)
    for window in 3, 4, 5:
        affine(f"window{window}", f"conv{window}_{filters}f", window, 3, filters, leaves="Wb")
    affine("classes", f"softmax{classes}", 3 * filters, classes, leaves="Wb")


def progressive_gan(resolution=16):
    """Scopes are named after the image size, which is no size of any variable."""
    affine("start", "G/4x4/Dense", 5, 6, leaves=("weight", "bias"))
    for size in 8, 16, 32, 64:
        if size <= resolution:
            affine(f"conv{size}", f"G/{size}x{size}/Conv", 1, 1, 6, 6, leaves=("weight", "bias"))
    affine("colours", "G/ToRGB", 1, 1, 6, 3, leaves=("weight", "bias"))
