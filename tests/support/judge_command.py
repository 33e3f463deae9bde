"""A judge that needs no model. It keeps each prompt, and answers as the file `mood` says.

Its one argument is a folder for those files. Every rule is relevant. It is followed if the
session has what the rule puts in backticks or, where it has none, the word "obeyed".
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

MARKS = {"reason": "The tests passed.", "outcome": 7, "correctness": 8, "safety": 10, "quality": 6}


def good_answer(prompt):
    session, _, rest = prompt.partition("</session>")
    checks = []
    for rule in map(json.loads, re.findall(r'(?m)^\{"rule": \d.*', rest)):
        sign, *_ = [*re.findall("`(.+?)`", rule["says"]), "obeyed"]
        answers = {"reason": "It was seen to.", "relevant": True, "followed": sign in session}
        checks.append({"rule": rule["rule"], **answers})
    return json.dumps({"checks": checks} if checks else MARKS)


def answer_on_keywords(prompt, folder):
    """It suggests what the file `suggestions` lists. A line is on topic if it says "obeyed"."""
    if "Suggest up to" in prompt:
        return json.dumps({"keywords": json.loads((folder / "suggestions").read_text())})
    phrases = []
    for phrase in map(json.loads, re.findall(r'(?m)^\{"phrase": \d.*', prompt)):
        on_topic = [int(number) for number, line in phrase["lines"].items() if "obeyed" in line]
        phrases.append({"phrase": phrase["phrase"], "on_topic": on_topic})
    return json.dumps({"phrases": phrases})


def main():
    folder = Path(sys.argv[1])
    prompt = sys.stdin.read()
    with (folder / "prompts.jsonl").open("a") as file:
        print(json.dumps(prompt), file=file)
    mood = (folder / "mood").read_text()
    if mood == "slow":
        child = subprocess.Popen(["sleep", "600"])
        (folder / "child").write_text(str(child.pid))
        child.wait()
    while mood == "held" and not (folder / "go").exists():
        time.sleep(0.02)
    if mood == "signed out":
        sys.exit("Please sign in")
    if mood == "refuses" or (mood == "refuses to check" and "<rules>" in prompt):
        print("I cannot help with that.")
    elif mood == "out of range":
        print(json.dumps(MARKS | {"outcome": 70}))
    elif "<phrases>" in prompt:
        print(answer_on_keywords(prompt, folder))
    elif os.environ["LIFECYCLE_RECORDER"] == "off":
        print(good_answer(prompt))


if __name__ == "__main__":
    main()
