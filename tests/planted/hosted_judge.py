"""A judge that calls a mock server, with items and a study for it."""

import pandas as pd

import validlens as vl
from builders import CONTEXT, plan


def items(*texts, **columns):
    frame = pd.DataFrame({"text": texts, **columns})
    return vl.Items(frame=frame, id=None, **{name: name for name in frame})


def judge_at(server, **settings):
    return vl.Judge(name="judge", model=vl.OpenAIModel(id="m", url=server.url, concurrency=1), **settings)


def study_of(server, declared, **fields):
    return vl.Study(operationalization=plan(), instrument=judge_at(server), items=declared, context=CONTEXT, **fields)
