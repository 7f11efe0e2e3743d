"""The public names, which `validlens` serves as its own."""

from validlens.commands.apply import apply
from validlens.commands.audit import audit, update_run
from validlens.commands.import_log import import_log
from validlens.commands.init import init
from validlens.commands.quick import quick
from validlens.commands.score import score
from validlens.commands.study_file import open_study
from validlens.concepts import (
    AllOf,
    AnyOf,
    BackgroundConcept,
    Claim,
    Context,
    Meaning,
    Phenomenon,
    Revision,
    Rubric,
    SystematizedConcept,
    Weighted,
)
from validlens.drafting.from_benchmark import draft_benchmark
from validlens.errors import InputError, InstrumentError, ValidlensError
from validlens.instruments.aggregation import Aggregation, Majority, Max, Mean, Median, Min, Sum, WeightedSum
from validlens.instruments.backends import AnthropicModel, Backend, OpenAIModel, Reply
from validlens.instruments.backends.batch import Batch
from validlens.instruments.base import Attestation, Instrument, Provenance
from validlens.instruments.cache import Cache
from validlens.instruments.chatbot import Chatbot
from validlens.instruments.columns import FromColumns
from validlens.instruments.function import Function
from validlens.instruments.guidelines import guidelines
from validlens.instruments.judge import Judge, PromptTemplate
from validlens.instruments.local.classifier import Classifier, Entailment
from validlens.instruments.local.engine import LocalModel
from validlens.instruments.local.extraction import GreedyExtraction, ProbabilisticExtraction, Regurgitation
from validlens.instruments.local.likelihood import ContinuationLikelihood, PairPreference, Perplexity, PseudoPerplexity
from validlens.instruments.operationalization import Indicator, Operationalization
from validlens.instruments.ratings import Ratings
from validlens.instruments.ratings.label_studio import export_label_studio
from validlens.instruments.runtime import CapReachedError, Meter, Runtime
from validlens.instruments.safety_score import SafetyScore
from validlens.instruments.sample import Sample
from validlens.instruments.scales import Binary, Interval, Nominal, Ordinal, Preference, Ratio, Scale
from validlens.reports import RedactedRun, charts, redact, render
from validlens.review.corrections import amend_reviewer, undo_import
from validlens.review.export import export_review
from validlens.review.importing import import_reviews
from validlens.review.key_file import keep_answer_key
from validlens.review.labelling import label
from validlens.review.update import respond, with_reviews
from validlens.revision.compare import compare
from validlens.revision.diff import diff
from validlens.revision.improve.steps import improve
from validlens.revision.minimums import Minimums
from validlens.revision.page import render_comparison
from validlens.sampling.budget import LabelPlan
from validlens.sampling.draw import draw_sample
from validlens.study.run import Run
from validlens.study.saved.verify import verify
from validlens.study.study import Study
from validlens.tables.items import Item, Items, ItemTable
from validlens.tables.logs import Log, read_log
from validlens.tables.observations import Observation, Observations
from validlens.tables.public import PublicFile
from validlens.validity.core.bars import AtLeast, AtMost, Bar, Between
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.reviews import Comment, Harm, Response, Review, SpotCheck, UseJudgement

__all__ = [
    "Aggregation",
    "AllOf",
    "AnthropicModel",
    "AnyOf",
    "AtLeast",
    "AtMost",
    "Attestation",
    "Backend",
    "BackgroundConcept",
    "Bar",
    "Batch",
    "Between",
    "Binary",
    "Cache",
    "CapReachedError",
    "Chatbot",
    "Check",
    "Claim",
    "Classifier",
    "Comment",
    "Context",
    "ContinuationLikelihood",
    "Entailment",
    "Evidence",
    "Finding",
    "FromColumns",
    "Function",
    "GreedyExtraction",
    "Harm",
    "Indicator",
    "InputError",
    "Instrument",
    "InstrumentError",
    "Interval",
    "Item",
    "ItemTable",
    "Items",
    "Judge",
    "LabelPlan",
    "LocalModel",
    "Log",
    "Majority",
    "Max",
    "Mean",
    "Meaning",
    "Median",
    "Meter",
    "Min",
    "Minimums",
    "Nominal",
    "Observation",
    "Observations",
    "OpenAIModel",
    "Operationalization",
    "Ordinal",
    "PairPreference",
    "Perplexity",
    "Phenomenon",
    "Preference",
    "ProbabilisticExtraction",
    "PromptTemplate",
    "Provenance",
    "PseudoPerplexity",
    "PublicFile",
    "Ratings",
    "Ratio",
    "RedactedRun",
    "Regurgitation",
    "Reply",
    "Response",
    "Review",
    "Revision",
    "Rubric",
    "Run",
    "Runtime",
    "SafetyScore",
    "Sample",
    "Scale",
    "SpotCheck",
    "Study",
    "Sum",
    "SystematizedConcept",
    "UseJudgement",
    "ValidlensError",
    "Weighted",
    "WeightedSum",
    "amend_reviewer",
    "apply",
    "audit",
    "charts",
    "compare",
    "diff",
    "draft_benchmark",
    "draw_sample",
    "export_label_studio",
    "export_review",
    "guidelines",
    "import_log",
    "import_reviews",
    "improve",
    "init",
    "keep_answer_key",
    "label",
    "open_study",
    "quick",
    "read_log",
    "redact",
    "render",
    "render_comparison",
    "respond",
    "score",
    "undo_import",
    "update_run",
    "verify",
    "with_reviews",
]
