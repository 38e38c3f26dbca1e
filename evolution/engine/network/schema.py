"""The schema of a network file. Kernels check no index, so everything is checked here."""

import graphlib
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, field_validator, model_validator

from evolution.engine.network.genes import MAX_HIDDEN, MAX_LINKS
from evolution.engine.network.preprocessing import Name, Preprocessing
from evolution.engine.network.transfer import TRANSFERS

FORMAT = "neuroweb-network"
# A file without `preprocessing` is written as version 1, which every release reads.
VERSION = 1
PREPROCESSING_VERSION = 2
MAX_INPUTS = 2000
MAX_OUTPUTS = 1000

# Integers below this survive a program that reads JSON numbers as doubles.
Id = Annotated[int, Field(ge=0, lt=2**53, strict=True)]
Number = Annotated[float, Field(ge=-1e30, le=1e30, strict=True)]


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class NeuronRecord(StrictModel):
    id: Id
    transfer: str
    steepness: Number
    bias: Number

    @field_validator("transfer")
    @classmethod
    def validate_transfer(cls, transfer: str) -> str:
        if transfer not in TRANSFERS:
            raise ValueError(f"{transfer[:40]!r} is not one of {', '.join(TRANSFERS)}")
        return transfer


class LinkRecord(StrictModel):
    innovation: Id
    source: Id
    target: Id
    weight: Number
    enabled: StrictBool
    recurrent: StrictBool


class Origin(StrictModel):
    command: Annotated[str, Field(max_length=10_000, pattern=r"^[^\x00]*$")]
    seed: int
    generations: Id


class Document(StrictModel):
    format: str
    version: int
    task: Name
    origin: Origin | None = None
    inputs: Annotated[list[Name], Field(min_length=1, max_length=MAX_INPUTS)]
    outputs: Annotated[list[Name], Field(min_length=1, max_length=MAX_OUTPUTS)]
    preprocessing: Preprocessing | None = Field(None, exclude_if=lambda value: value is None)
    neurons: Annotated[list[NeuronRecord], Field(max_length=MAX_OUTPUTS + MAX_HIDDEN)]
    links: Annotated[list[LinkRecord], Field(max_length=MAX_LINKS)]

    @model_validator(mode="after")
    def validate_preprocessing(self) -> Self:
        if self.preprocessing is None:
            return self
        if list(self.preprocessing.input_names) != self.inputs:
            raise ValueError("preprocessing.columns do not give the inputs")
        if (target := self.preprocessing.target) and target.neuron_names != self.outputs:
            raise ValueError("preprocessing.target does not give the outputs")
        return self

    @model_validator(mode="after")
    def validate_neurons(self) -> Self:
        ids = {neuron.id for neuron in self.neurons}
        _reject_duplicates((neuron.id for neuron in self.neurons), "two neurons have the id")
        for node_id, name in enumerate(self.outputs, start=len(self.inputs)):
            if node_id not in ids:
                raise ValueError(f"the output {name!r} has no neuron with the id {node_id}")
        if min(ids) < len(self.inputs):
            raise ValueError(f"neuron {min(ids)} has the id of an input")
        if len(ids) - len(self.outputs) > MAX_HIDDEN:
            raise ValueError(f"there are more than {MAX_HIDDEN} hidden neurons")
        return self

    @model_validator(mode="after")
    def validate_links(self) -> Self:
        ids = {neuron.id for neuron in self.neurons}
        _reject_duplicates(
            (link.innovation for link in self.links), "two links have the innovation"
        )
        endpoints = ((link.source, link.target, link.recurrent) for link in self.links)
        _reject_duplicates(endpoints, "two links have the same source, target and kind:")
        order: graphlib.TopologicalSorter[int] = graphlib.TopologicalSorter()
        for link in self.links:
            from_input = link.source < len(self.inputs) and not link.recurrent
            if link.source not in ids and not from_input:
                raise ValueError(f"link {link.innovation} starts at {link.source}, not a neuron")
            if link.target not in ids:
                raise ValueError(f"link {link.innovation} ends at {link.target}, not a neuron")
            if not link.recurrent:
                order.add(link.target, link.source)
        try:
            order.prepare()
        except graphlib.CycleError as error:
            node = error.args[1][0]
            raise ValueError(f"a cycle through neuron {node} has no recurrent link") from None
        return self


def _reject_duplicates(values: Iterable[Hashable], message: str) -> None:
    for value, count in Counter(values).most_common(1):
        if count > 1:
            raise ValueError(f"{message} {value}")
