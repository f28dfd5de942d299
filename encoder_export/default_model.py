"""The default encoder: fetched from the hub and finished on first use, and offline from then on."""

import logging
from pathlib import Path

from encoder_export.model_folder import Recipe
from encoder_export.sequence import Budget, InputLayout
from news_corpus.errors import NewstablesError
from news_corpus.folders import cache_folder

log = logging.getLogger("newstables")

BASE_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
BASE_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

DEFAULT_RECIPE = Recipe(
    base=BASE_REPOSITORY,
    weights=BASE_REVISION,
    table=InputLayout(Budget(24, 10, 58)),
    article=InputLayout(Budget(50, 20, 182)),
)


def base_file(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(BASE_REPOSITORY, name, revision=BASE_REVISION))
    except (OSError, ValueError) as error:
        raise NewstablesError(
            f"cannot download {BASE_REPOSITORY} from huggingface.co ({type(error).__name__}): run "
            "`newstables model --out DIR` on a machine that can, and give that folder to --model"
        ) from None


def default_model(recipe: Recipe = DEFAULT_RECIPE) -> Path:
    """The cached folder of the default encoder, or of its variant with other budgets or precision."""
    folder = cache_folder() / "models" / recipe.digest
    if not folder.is_dir():
        import onnx

        from encoder_export.finishing import finish

        log.info("Preparing the encoder, once, from %s (90 MB)", BASE_REPOSITORY)
        finish(onnx.load(base_file("onnx/model.onnx")), base_file("tokenizer.json"), recipe, folder)
    return folder
