"""Model families across TensorFlow versions; run as cases_upgrade.py is. Importing that builds its cases too."""
import tensorflow as tf

from cases_families_nets import affine, variable
from cases_upgrade import OLD, case, rnn
from graphs import judge, part, write

FRESH = "model/model.ckpt-1"


def char_rnn(size=3, characters=13, layers=2):
    with tf.variable_scope("rnnlm"):
        variable("softmax/kernel", "softmax_w", size, characters)
        variable("softmax/bias", "softmax_b", characters)
    x = tf.gather(variable("embedding", "embedding", characters, size), tf.placeholder(tf.int32, [None, None]))
    with part("cells"):  # both versions make a cell's variables in the same order
        tf.nn.dynamic_rnn(rnn.MultiRNNCell([rnn.BasicLSTMCell(size) for _ in range(layers)]), x, dtype=tf.float32, scope="rnnlm")


def towers(outer=""):
    for role, shape in ("user", (7, 4)), ("item", (9, 4)), ("score", (8, 1)):
        affine(role, outer + role, *shape)


case("char-rnn-hidden", "A char-RNN trained with TensorFlow 1.1 is sampled with rnn_size 5 for 3.",
     char_rnn, lambda: char_rnn(5), model=FRESH, causes="naming width", fix=None)
case("char-rnn-new-text", "A char-RNN trained with TensorFlow 1.1 is wanted with a third layer, for a text of 17 characters, not 13.",
     char_rnn, lambda: char_rnn(characters=17, layers=3), model=FRESH, causes="naming vocabulary depth",
     fix=["--resize", "--fill-from", FRESH])

# The other halves of these two are in cases_families_tf2.py.
if OLD:
    write("towers-into-module", lambda: towers("ranker/"))
else:
    judge("module-into-towers", "A Saver is given a tf.Module's checkpoint, whose variables are all named w or b.",
          towers, model=FRESH, causes="key_style", also="naming scope")
