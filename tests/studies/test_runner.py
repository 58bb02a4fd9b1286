import pytest

from nosos.studies.runner import Job, run_jobs


def test_a_study_resumes_and_reuses_only_what_has_the_same_recipe(tmp_path):
    ran = []

    def job(recipe, interrupt=False):
        def run():
            if interrupt:
                raise KeyboardInterrupt
            ran.append(recipe)
            return {"of": recipe}

        return Job("the same name", recipe, run)

    with pytest.raises(KeyboardInterrupt):
        run_jobs([job(1), job(2, interrupt=True)], tmp_path)
    assert run_jobs([job(1), job(2), job(3)], tmp_path) == [{"of": 1}, {"of": 2}, {"of": 3}]
    assert ran == [1, 2, 3]
    for stored in (tmp_path / "runs").iterdir():
        stored.write_text('{"res')
    assert run_jobs([job(1)], tmp_path) == [{"of": 1}] and ran == [1, 2, 3, 1]
