"""Name-based cases from many model families, under TensorFlow 1.14. Importing cases_tf1 builds its cases too."""
import glob
import os

import tensorflow as tf

import common
import graphs
from cases_families_nets import (
    chain,
    densenet,
    discriminator,
    experts,
    generator,
    gpt2,
    inception,
    long_stack,
    mobilenet,
    nmt,
    progressive_gan,
    small_cnn,
    ssd,
    text_cnn,
    unet,
    vae,
    vit,
    wavenet,
    wide_and_deep,
    word2vec,
    yolo,
)
from cases_tf1 import FRESH, averaged, from_averages
from graphs import scoped

FILL, RESIZE, GRAPH = ["--fill-from", FRESH], ["--resize"], "graph.pb"


def case(name, story, old, new, model=FRESH, **labels):
    graphs.case(name, story, old, new, model=model, **labels)
    unused = ["*/checkpoint"] + [FRESH + ".data-*"] * (FRESH not in (labels.get("fix") or ()))
    for pattern in unused:  # a disk block each
        for path in glob.glob(os.path.join(common.OUT, name, pattern)):
            os.remove(path)


def flip_a_byte(prefix):
    with open(prefix + ".data-00000-of-00001", "r+b") as f:
        f.seek(200)
        byte = f.read(1)[0]
        f.seek(200)
        f.write(bytes([byte ^ 0x40]))


# Images

case("unet-wider", "A U-Net's base filter count went from 2 to 3; each level doubles it.",
     unet, lambda: unet((3, 6), 12), causes="width", fix=None)
case("unet-deeper", "A U-Net of one width has three levels, no longer two.",
     lambda: unet((4, 4), 4), lambda: unet((4, 4, 4), 4), causes="depth", fix=FILL)
case("unet-scans", "A U-Net's scope was renamed, and it segments grey scans into 5 classes, not photos into 2.",
     lambda: scoped("unet", unet), lambda: scoped("segmenter", unet, channels=1, classes=5),
     causes="scope input head", fix=RESIZE)
case("mobilenet-multiplier", "MobileNet's depth multiplier went from 1 to 0.5.",
     lambda: mobilenet((4, 8, 12)), lambda: mobilenet((2, 4, 6)), causes="width", fix=None)
case("mobilenet-quantized", "Quantization-aware training adds a range to every activation.",
     mobilenet, lambda: mobilenet(quantized=True), causes="new_variables", fix=FILL)
case("mobilenet-keras-names", "A slim MobileNet is wanted under the layer names of keras.applications.",
     lambda: mobilenet((4, 6, 8)), lambda: mobilenet((4, 6, 8), keras=True), causes="naming", also="scope")
case("mobilenet-eval-offset", "Evaluation asks for shadow copies that were never kept, and has no background class.",
     mobilenet, lambda: from_averages(lambda: mobilenet(classes=10), saved=False), causes="moving_average head", fix=RESIZE)
case("densenet-growth", "DenseNet's growth rate went from 2 to 3, which widens each layer's input by another amount.",
     densenet, lambda: densenet(growth=3), causes="width", fix=None)
case("densenet-longer", "DenseNet's blocks have four layers for three, so the transitions take more channels.",
     densenet, lambda: densenet(layers=4), causes="depth", also="width", fix=RESIZE + FILL)
case("inception-branch-names", "Numbered branches got names, which sort in another order; their kernel sizes tell them apart.",
     inception, lambda: inception(("point", "narrow", "broad")), causes="scope", also="naming")
case("inception-auxiliary", "An auxiliary classifier was switched on, and 12 classes became 7.",
     inception, lambda: inception(classes=7, auxiliary=True), causes="new_variables head", fix=RESIZE + FILL)
case("vit-fine-tuned", "A ViT is fine-tuned on larger images, 9 patches for 4, and on 3 classes for 10.",
     vit, lambda: vit(patches=9, classes=3), causes="input head", also="width", fix=RESIZE)
case("vit-per-head", "Attention kernels were saved as matrices and are wanted with an axis for the heads.",
     vit, lambda: vit(heads=2), causes="layout")
case("vit-renumbered", "The counter that numbers the modules of each ViT block starts at 1, no longer at 0.",
     vit, lambda: vit(first_norm=1), causes="numbering")
case("ssd-new-backbone-scope", "The backbone's scope was renamed, and with 4 classes the class predictors have the box predictors' shapes.",
     ssd, lambda: ssd(4, "backbone"), causes="scope head", fix=RESIZE)
case("yolo-one-class", "Three auto-numbered detection layers, in the middle of the list, have 3 x (classes + 5) filters; 6 classes became 1.",
     yolo, lambda: yolo(1), causes="head", fix=RESIZE)

# Generative models


def gan(order):
    for role in order:
        chain(role, *{"g": (3, (5, 7, 9)), "d": (9, (6, 4, 1))}[role])


def cycle(forward, backward):
    scoped(forward, generator, "forward")
    scoped(backward, generator, "backward")


def dcgan():
    scoped("generator", generator)
    scoped("discriminator", discriminator)


case("gan-sampler", "A DCGAN's generator alone is built, under the scope G; the discriminator mirrors its shapes.",
     dcgan, lambda: scoped("G", generator), model=GRAPH, causes="scope")
case("gan-build-order", "The discriminator is now built before the generator, so every auto-numbered key holds the other net's layer.",
     lambda: gan("gd"), lambda: gan("dg"), causes="numbering")
case("gan-smoothed", "The sampler asks for the generator's shadow copies, which training saved.",
     lambda: averaged(dcgan), lambda: from_averages(lambda: scoped("generator", generator)))
case("cyclegan-renamed", "Two generators of identical shapes, G and F, became photo2paint and paint2photo.",
     lambda: cycle("G", "F"), lambda: cycle("photo2paint", "paint2photo"), causes="scope", ambiguous=["forward", "backward"])
case("cyclegan-prefixed", "Two generators of identical shapes, A2B and B2A, became generator_A2B and generator_B2A.",
     lambda: cycle("A2B", "B2A"), lambda: cycle("generator_A2B", "generator_B2A"), causes="scope", also="naming")
case("vae-larger-images", "A VAE's images have 16 pixels for 9, at the input and at the reconstruction.",
     vae, lambda: vae(pixels=16), causes="input", also="head", fix=RESIZE)
case("vae-twin-heads", "The twin layers mean and log_var became z_mean and z_log_var.",
     vae, lambda: vae(heads=("z_mean", "z_log_var")), causes="naming", also="scope")
case("vae-split-moments", "One layer for both moments was split in two; nothing shows which half is which.",
     lambda: vae(heads=("moments",)), vae, causes="layout", also="new_variables", ambiguous=["z/"])
case("gan-as-classifier", "A GAN's checkpoint is given to an unrelated classifier; both use automatic names, so every key exists.",
     lambda: gan("gd"), lambda: chain("other", 20, (16, 12, 12, 10)), causes="wrong_checkpoint",
     also="width depth input head", ambiguous=["other"])

# Text and sound

case("gpt2-medium", "A GPT-2 of one layer and width 3 is wanted with two layers and width 4.",
     lambda: gpt2(1), lambda: gpt2(n=4), causes="depth width", fix=None)
case("gpt2-special-tokens", "Three tokens were added to GPT-2, and the model wrapped in the scope policy.",
     gpt2, lambda: scoped("policy", gpt2, words=26), causes="scope vocabulary", fix=RESIZE)
case("gpt2-transformers", "OpenAI's GPT-2 is wanted under the names and two-dimensional kernels of the transformers library.",
     gpt2, lambda: gpt2(ported=True), causes="scope naming layout")
case("gpt2-split-attention", "GPT-2's c_attn was split into q_proj, k_proj and v_proj, each of c_proj's shape.",
     gpt2, lambda: gpt2(split=True), causes="layout")
case("gpt2-half-longer", "A float32 GPT-2 is wanted in float16, with a context of 16 positions for 10.",
     lambda: gpt2(1), lambda: gpt2(1, context=16, dtype=tf.float16), causes="dtype input", also="width", fix=["--cast"] + RESIZE)
case("wavenet-more-dilations", "WaveNet has five dilations for three, and its stack another scope; filter and gate are twins.",
     wavenet, lambda: wavenet(5, stack="residual_blocks"), causes="scope depth", fix=FILL)
case("wavenet-speakers", "Conditioning on the speaker adds gc_filter and gc_gate to each layer, in the shape of its dense kernel.",
     wavenet, lambda: wavenet(speakers=7), causes="new_variables", fix=FILL)
case("wavenet-bad-disk", "One bit of the data shard was flipped.", wavenet, wavenet, damage=flip_a_byte, causes="files", fix=None)
case("word2vec-corpus", "The vocabulary of word2vec grew from 40 to 55, in the embedding and in the NCE weights.",
     word2vec, lambda: word2vec(55), model=GRAPH, causes="vocabulary", fix=RESIZE)
case("word2vec-named", "Three unnamed variables were given names; the embedding and the NCE weights have one shape.",
     lambda: word2vec(names=[None] * 3), word2vec, model=GRAPH, causes="naming", also="numbering scope", ambiguous=["table"])
case("word2vec-as-unet", "A word2vec checkpoint is given to a U-Net.", word2vec, unet, causes="wrong_checkpoint", fix=None)
case("nmt-two-vocabularies", "Both vocabularies of a translation model were rebuilt: 21 became 25 and 17 became 14.",
     nmt, lambda: nmt(25, 14), causes="vocabulary", fix=RESIZE)
case("nmt-look-alike", "The target vocabulary grew to the size of the source one, and the outer scope of the cells was renamed.",
     nmt, lambda: nmt(target=21, top="seq2seq"), causes="scope vocabulary", fix=RESIZE)

# Tables and experts

case("wide-deep-columns", "A wide-and-deep model has 29 hash buckets for 19, and one more numeric column.",
     wide_and_deep, lambda: wide_and_deep(29, ("age", "wage")), causes="vocabulary input", fix=RESIZE)
case("wide-deep-optimizer", "The wide part is trained with Adagrad, no longer with Ftrl; the deep part always was.",
     lambda: wide_and_deep(mode="train"), lambda: wide_and_deep(wide_optimizer="Adagrad", mode="train"),
     causes="training_state", fix=FILL)
case("experts-more", "A mixture has six experts for four, so its gates have more columns.",
     experts, lambda: experts(6), causes="depth", also="new_variables width", fix=RESIZE + FILL)
case("experts-nested", "Four experts of identical shapes moved from expert_N to experts/N/ffn.",
     experts, lambda: experts(scope="experts/{}/ffn"), causes="scope", also="naming")

# Other libraries' habits


def tf_layers(classes=10):
    small_cnn(("conv2d", "conv2d_1", "dense", "dense_1"), ("/kernel", "/bias"), classes)


case("sonnet-ported", "A Sonnet net, with w and b under conv_2d and linear, was ported to tf.layers.",
     lambda: small_cnn(("conv_2d", "conv_2d_1", "linear", "linear_1"), ("/w", "/b")), tf_layers, causes="naming")
case("tflearn-ported", "A TFLearn net of 10 classes was ported to tf.layers with 5.",
     lambda: small_cnn(("Conv2D", "Conv2D_1", "FullyConnected", "FullyConnected_1"), ("/W", "/b")), lambda: tf_layers(5),
     causes="naming head", fix=RESIZE)
case("torch-state-dict", "A PyTorch state dict was saved under its dotted names, with dense kernels as [out, in].",
     lambda: small_cnn(("net.conv1", "net.conv2", "net.fc1", "net.fc2"), (".weight", ".bias"), transposed=True),
     lambda: small_cnn(("net/conv1", "net/conv2", "net/fc1", "net/fc2"), ("/kernel", "/bias")), causes="naming layout")

# Long auto-numbered stacks

case("stack-three-inserted", "Three layers were inserted among forty, at places that the shapes show.",
     long_stack, lambda: long_stack((4, 19, 31)), causes="numbering", also="depth new_variables", fix=FILL)
case("stack-pruned", "Two layers and the first of three normalizations were removed from a stack of forty-two.",
     lambda: long_stack((8, 27), (0, 1, 2)), lambda: long_stack(norms=(1, 2)), causes="numbering", also="depth")
case("stack-reworked", "In a stack of forty-two, now under a scope, two layers were removed and two inserted elsewhere.",
     lambda: long_stack((2, 22)), lambda: scoped("tower", long_stack, (12, 35)), causes="scope numbering",
     also="depth new_variables", fix=FILL)

# Sizes in the names of scopes

case("textcnn-more-filters", "Scopes spell out the number of filters, which went from 4 to 6.",
     text_cnn, lambda: text_cnn(filters=6), causes="width", fix=None)
case("textcnn-new-task", "Scopes spell out the vocabulary and the classes: 30 words became 45, and 2 classes 5.",
     text_cnn, lambda: text_cnn(45, classes=5), causes="vocabulary head", fix=RESIZE)
case("progan-grown", "A progressive GAN grew from 16x16 to 64x64; the new blocks have the old ones' shapes.",
     progressive_gan, lambda: progressive_gan(64), causes="depth", also="new_variables", fix=FILL)
