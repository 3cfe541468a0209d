"""The fixes that several messages about models and engines share, each with its wording for the page."""

from sakura.i18n import Text, msg, sentences

ANOTHER_MODEL = msg("Choose another model under Models, on the Model page.")
CHECK_MODEL_PATH = msg("Check --model_name_or_path.").on_page(ANOTHER_MODEL)
CHECK_NETWORK = msg("Check the network and press Try again.")
FREE_GPU_MEMORY = msg(
    "Close games and other programs that use the graphics card, or choose a smaller model under Models."
)
USE_MIRRORS = msg("Check the network and press Try again. In mainland China, first choose “I am in mainland China”.")


def about_flags(problem: Text) -> Text:
    """A problem that lies in how the server was started, for which the page has no control."""
    cause = msg("A setting that Sakura was started with keeps this model from loading.")
    fix = msg("The window that Sakura runs in says which. Start it again without that, or choose another under Models.")
    return problem.on_page(sentences(cause, fix))
