import pytest

from tfkg.cli import main


@pytest.fixture
def tfkg(capsys):
    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed.err if status else printed.out

    return run
