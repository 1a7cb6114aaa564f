"""A real Jupyter kernel, driven as an editor drives it."""

import os
from contextlib import contextmanager

from jupyter_client.manager import start_new_kernel

from fisher_grader.result import Result


class Kernel:
    def __init__(self, client):
        self._client = client

    def run(self, source, cell_id=None):
        """The cell's outputs, each as a mapping from its form to its content."""
        self._client.session.metadata = {"cellId": cell_id}
        messages = []
        self._client.execute_interactive(
            source, output_hook=messages.append, timeout=120, stop_on_error=False
        )
        outputs = []
        for content in (message["content"] for message in messages):
            if "ename" in content:
                outputs.append({"error": f"{content['ename']}: {content['evalue']}"})
            elif "text" in content and outputs and content["name"] in outputs[-1]:
                # The kernel flushes on a timer, which may cut one message in two. An editor joins them again.
                outputs[-1][content["name"]] += content["text"]
            elif "text" in content:
                outputs.append({content["name"]: content["text"]})
            elif "data" in content:
                outputs.append(content["data"])
        return outputs

    def result(self, arguments=""):
        outputs = self.run(
            f"from fisher_grader.student.live import live_result\n"
            f"print(live_result({arguments}).to_json().decode())"
        )
        assert all("stdout" in output for output in outputs), outputs
        return Result.from_json("".join(output["stdout"] for output in outputs))

    def open(self, path=None):
        """Forget everything, and be told of this notebook as by JupyterLab. Much quicker than a restart."""
        assert not self.run(
            "import os\n"
            "from fisher_grader.student import journal, magic\n"
            f"os.environ['JPY_SESSION_NAME'] = {str(path or '')!r}\n"
            "magic.installed(get_ipython()).assignment = None\n"
            "journal.installed(get_ipython()).clear()\n"
            "get_ipython().reset()"
        )


@contextmanager
def started(folder):
    variables = os.environ | {"IPYTHONDIR": str(folder / ".ipython"), "JPY_SESSION_NAME": ""}
    manager, client = start_new_kernel(cwd=folder, env=variables, startup_timeout=120)
    try:
        yield Kernel(client)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
