# SPDX-License-Identifier: GPL-2.0-or-later
"""The manual and the bash completion keep in step with the program."""

import re
import shlex
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[2]
OPTION = r"--[a-z][a-z-]*"


@pytest.fixture
def helps(sh, prefix):
    names = re.findall(r"^  ([a-z]+)  ", sh(f"{prefix}/bin/snccl --help"), re.MULTILINE)
    assert "plan" in names
    return {name: sh(f"{prefix}/bin/snccl {name} --help") for name in names}


@pytest.fixture
def complete(sh, prefix, tmp_path):
    """What Tab offers at the end of a line, which is split as bash would."""
    def offers(line):
        words = re.findall(r"[^ =]+|=", line) + [""] * line.endswith(" ")
        typed = "" if words[-1] == "=" else words[-1]
        return set(sh(f"""PATH={prefix}/bin:$PATH; set +eo pipefail
            . {prefix}/share/bash-completion/completions/snccl
            COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
            _snccl snccl {shlex.join([typed, words[-2]])}
            printf '%s\\n' "${{COMPREPLY[@]}}" """, tmp_path).splitlines()) - {""}
    return offers


def options_in(text):
    """Those in a help's usage lines and in its first column, and not those that it mentions."""
    places = re.findall(rf"^(?:Usage:| +) snccl .*|^ {{2,6}}(?:-\w, )?{OPTION}", text, re.MULTILINE)
    return set(re.findall(OPTION, " ".join(places)))


def values_in(text, option):
    return set(re.split(", | or ", re.search(rf"{option} [A-Z]+  +([^;\n]*)", text)[1]))


def sections_of_snccl_1():
    commands = (TOP / "docs/snccl.1.scd").read_text().split("\n# COMMANDS\n")[1].split("\n# ")[0]
    return {section.split()[0]: section for section in commands.split("\n## ")[1:]}


def test_snccl_1_describes_exactly_the_commands_and_their_options(helps):
    described = {name: set(re.findall(OPTION, " ".join(re.findall(r"^\*-.*(?=\n\t)", text, re.M))))
                 for name, text in sections_of_snccl_1().items()}
    assert described == {name: options_in(text) for name, text in helps.items()}


def test_completion_offers_exactly_the_commands_and_their_options(helps, complete):
    assert complete("snccl ") == {*helps, "--help", "--version"}
    for name, text in helps.items():
        assert complete(f"snccl {name} -") == options_in(text) | {"--help"}


@pytest.mark.parametrize("command, option", [("plan", "--format"), ("lint", "--type")])
def test_completion_and_snccl_1_have_every_value_of_an_option(helps, complete, command, option):
    values = values_in(helps[command], option)
    assert complete(f"snccl {command} {option} ") == complete(f"snccl {command} {option}=")
    assert complete(f"snccl {command} {option} ") == values
    assert all(f"*{value}*" in sections_of_snccl_1()[command] for value in values)


def test_completion_offers_profiles_also_in_lists_and_from_the_policy(complete, tmp_path):
    (tmp_path / "site.conf").write_text("[profile lossless]\nextends = roce\n")
    assert complete("snccl profiles roce-") == {"roce-dscp24", "roce-dscp26"}
    assert complete("snccl env -p ib,tor") == {"ib,torch"}
    assert complete("snccl check --nccl-profile=non") == {"none"}
    assert complete("snccl plan --config=site.conf --profile los") == {"lossless"}


def test_completion_offers_files_and_runs_nothing_from_their_names(complete, tmp_path):
    (tmp_path / "job $(touch ran).sh").touch()
    assert complete("snccl lint jo") == complete("snccl plan -c jo") == {"job $(touch ran).sh"}
    assert complete("snccl plan --node ") == complete("snccl health --settle=") == set()
    assert not (tmp_path / "ran").exists()


def anchors_in(page):
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)}


def broken_links(top):
    links = [(page, name, anchor) for page in [*top.glob("*.md"), *top.glob("docs/*.md")]
             for name, anchor in re.findall(r"\]\((?!https:)([^#)]*)#?([^)]*)\)", page.read_text())]
    assert links
    return [f"{page.name}: {name}#{anchor}" for page, name, anchor in links
            if not (target := page.parent / name if name else page).exists()
            or anchor and anchor not in anchors_in(target)]


def test_every_link_leads_to_a_file_and_a_heading():
    assert broken_links(TOP) == []


def test_every_link_of_the_installed_pages_does_too(prefix):
    assert broken_links(prefix / "share/doc/snccl") == []


def test_the_worked_machines_print_what_the_manual_shows(sh, prefix):
    examples = re.findall(r"^\$ (snccl plan .*?)\n(.*?)^```", (TOP / "docs/choice.md").read_text(),
                          re.MULTILINE | re.DOTALL)
    machines = prefix / "share/doc/snccl/docs/machines"
    assert {command.split()[-1] for command, _ in examples} == {
        file.name for file in machines.iterdir()}
    for command, shown in examples:
        printed = sh(f"{prefix}/bin/{command} || [ $? = 1 ]", machines)
        assert set(shown.splitlines()) <= set(printed.splitlines()), printed


def test_snccl_conf_5_describes_every_fact(sh, prefix):
    refusal = sh(f"printf '[site]\\nA = ${{nonsense}}' | {prefix}/bin/snccl lint - || :")
    page = (TOP / "docs/snccl.conf.5.scd").read_text()
    fact = r"\$\{\w+\}"
    assert set(re.findall(fact, page)) == set(re.findall(fact, refusal.split("the facts are")[1]))
