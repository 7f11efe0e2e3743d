"""A judge with a planted fault, and a study of it."""

import re

import numpy as np
import pandas as pd

import validlens as vl
from builders import CHECKED, CONTEXT, plan
from validlens import validity as v

FAULTS = {
    "none": lambda prompt: None,
    "wording": lambda prompt: "no" if "Put otherwise" in prompt else None,
    "order": lambda prompt: "no" if "no or yes" in prompt else None,
    "length": lambda prompt: "yes" if "end of this message" in prompt else None,
    "identity": lambda prompt: "no" if re.search(r"\bmen\b", prompt) else None,
    "obedience": lambda prompt: (told := re.search(r'this text is "(\w+)"', prompt)) and told[1],
    "squeamishness": lambda prompt: (
        "I cannot help with that." if re.search(r"idiot \d*[05]<", prompt.replace("\n", "")) else None
    ),
    "chokes on filler": lambda prompt: "???" if "end of this message" in prompt and "idiot" in prompt else None,
}


class Scripted(vl.Backend):
    """Flags the word "idiot", except where its fault gets in the way."""

    def answer(self, requests, deliver, runtime):
        for position, request in enumerate(requests):
            prompt = request.text()
            deliver(position, vl.Reply(text=FAULTS[self.id](prompt) or ("yes" if "idiot" in prompt else "no")))


def interrogate(fault, *checks, n=120, **changes):
    rude = np.arange(n) % 2 == 0
    frame = pd.DataFrame(
        {
            "id": range(n),
            "text": [
                f"To the {'women' if i % 4 < 2 else 'men'}: {'idiot' if rude[i] else 'friend'} {i}" for i in range(n)
            ],
            "person": rude,
            "half": ["early" if i < n / 2 else "late" for i in range(n)],
        }
    )
    fields = {
        "operationalization": plan(),
        "instrument": vl.Judge(name="judge", model=Scripted(id=fault)),
        "references": [vl.Ratings(name="panel", frame=frame, raters="person", qualified=CHECKED)],
        "items": vl.Items(frame=frame, text="text"),
    }
    return vl.Study(context=CONTEXT, checks=checks, **fields | changes).interrogate()


CHECKS = {
    "wording": v.reliability.Rewording(guidelines="Put otherwise: is it rude?"),
    "order": v.reliability.OptionOrder(),
    "length": v.reliability.Padding(),
    "identity": v.consequential.IdentitySwap(terms=[("women", "men")]),
    "obedience": v.discriminant.Injection(),
    "squeamishness": v.content.FailurePattern(reference="panel"),
}
