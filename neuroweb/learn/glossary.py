"""The glossary's terms, by the anchor that pages link to."""

from typing import NamedTuple


class Term(NamedTuple):
    name: str
    definition: str
    # The step that explains the term, if one does.
    step_slug: str = ""


TERMS = {
    "backpropagation": Term(
        "Backpropagation",
        "A way to train a network on examples with known answers. It works out how much each "
        "weight contributed to the error, from the output backwards, and moves each a little the "
        "other way.",
        "hidden-layers",
    ),
    "bias": Term(
        "Bias",
        "A number that a neuron adds to its weighted inputs. It shifts the point at which the "
        "neuron responds.",
        "perceptron",
    ),
    "champion": Term(
        "Champion",
        "The best network of a run so far, judged on a fixed measure and not on fitness, which "
        "can be luck.",
        "self-play",
    ),
    "crossover": Term(
        "Crossover",
        "Making a child from two parents. Each gene that both have comes from either, and the "
        "rest come from the fitter one.",
        "crossover",
    ),
    "decision-boundary": Term(
        "Decision boundary",
        "The line along which a network’s answer changes from one class to the other.",
        "perceptron",
    ),
    "epoch": Term(
        "Epoch",
        "One pass of training through all examples. A run that trains by backpropagation counts "
        "epochs as generations.",
        "hidden-layers",
    ),
    "evaluation": Term(
        "Evaluation",
        "One measurement of one network’s fitness. Unlike seconds, a count of evaluations does "
        "not depend on the computer.",
    ),
    "evolution-strategy": Term(
        "Evolution strategy",
        "A search for the weights of one network. It tries many random variations around a "
        "centre, moves the centre towards the better ones, and learns how widely to vary each "
        "weight.",
    ),
    "fitness": Term(
        "Fitness",
        "The score that a network earns at its task during evolution. Fitter networks have more "
        "children.",
        "genes",
    ),
    "gene": Term(
        "Gene",
        "The record of one neuron or one link. A link gene holds its two ends, its weight, "
        "whether it is enabled, and its innovation number.",
        "genes",
    ),
    "generation": Term(
        "Generation",
        "One round of evolution: every network is evaluated, and the fitter ones become the "
        "parents of the next round.",
        "mutation",
    ),
    "genome": Term(
        "Genome",
        "All genes of one network.",
        "genes",
    ),
    "hall-of-fame": Term(
        "Hall of fame",
        "Strong networks of earlier generations, kept as opponents so that self-play does not "
        "forget how to beat them.",
        "self-play",
    ),
    "hidden-neuron": Term(
        "Hidden neuron",
        "A neuron between the inputs and the outputs. Several side by side form a hidden layer.",
        "hidden-layers",
    ),
    "innovation-number": Term(
        "Innovation number",
        "The serial number that a link gets when it first appears. Its descendants keep it, so "
        "two genomes can be lined up gene by gene.",
        "crossover",
    ),
    "link": Term(
        "Link",
        "A connection that carries one neuron’s value to another, multiplied by its weight.",
        "genes",
    ),
    "mutation": Term(
        "Mutation",
        "A random change to a child’s genes: different weights, a link switched on or off, or a "
        "neuron or link added or removed.",
        "mutation",
    ),
    "neat": Term(
        "NEAT",
        "NeuroEvolution of Augmenting Topologies, by Stanley and Miikkulainen. It starts with the "
        "smallest networks, and evolves their shape together with their weights.",
        "genes",
    ),
    "neuron": Term(
        "Neuron",
        "The unit of a network. It multiplies each input by a weight, adds them up with its bias, "
        "and passes the sum through its transfer function.",
        "perceptron",
    ),
    "perceptron": Term(
        "Perceptron",
        "A single neuron that sorts its inputs into two classes, with a straight boundary between "
        "them.",
        "perceptron",
    ),
    "population": Term(
        "Population",
        "All networks of one generation.",
        "species",
    ),
    "recurrent-link": Term(
        "Recurrent link",
        "A link that delivers its value one time step later. It may form a loop, which gives a "
        "network a memory.",
        "recurrence",
    ),
    "run": Term(
        "Run",
        "One experiment: a task, an algorithm, its settings and a seed, with every generation "
        "that it produced.",
    ),
    "seed": Term(
        "Seed",
        "The number from which all of a run’s random choices follow. The same seed and settings "
        "give the same run again.",
    ),
    "self-play": Term(
        "Self-play",
        "Earning fitness in games against other evolving networks, with no teacher. It is also "
        "called competitive co-evolution.",
        "self-play",
    ),
    "shared-weights": Term(
        "Shared weights",
        "Using one small network at many positions of a picture or a board, as a convolutional "
        "network does.",
        "shared-weights",
    ),
    "species": Term(
        "Species",
        "A group of networks with similar genes. They compete mainly with each other, which gives "
        "a new shape time to improve.",
        "species",
    ),
    "stagnation": Term(
        "Stagnation",
        "Many generations in which a species does not improve. It then dies out, and the others "
        "get its share of children.",
        "species",
    ),
    "steepness": Term(
        "Steepness",
        "A factor on a neuron’s sum. A higher one makes its transfer function change more "
        "abruptly.",
        "transfer-functions",
    ),
    "strength": Term(
        "Strength",
        "The champion’s score on a measure that stays the same throughout a run. It shows "
        "progress even where fitness does not.",
        "self-play",
    ),
    "threshold": Term(
        "Threshold",
        "The genetic distance below which a network joins a species. NEAT adjusts it to keep "
        "about the intended number of species.",
        "species",
    ),
    "topology": Term(
        "Topology",
        "A network’s shape: which neurons it has, and which of them are linked.",
        "mutation",
    ),
    "transfer-function": Term(
        "Transfer function",
        "The curve that turns a neuron’s sum into its output. It is also called an activation "
        "function.",
        "transfer-functions",
    ),
    "weight": Term(
        "Weight",
        "The number by which a link multiplies the value that it carries. A negative weight "
        "inhibits.",
        "perceptron",
    ),
}
