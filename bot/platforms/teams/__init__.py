"""Microsoft Teams: activities in, Adaptive Cards out."""

import os
import warnings

# Importing the SDK would load any `.env` in or above the working folder, and print a warning.
os.environ["PYTHON_DOTENV_DISABLED"] = "1"
warnings.filterwarnings("ignore", message="HtmlWidget.* is in preview")
