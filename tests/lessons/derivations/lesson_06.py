import numpy as np
from sklearn.linear_model import Ridge, lars_path
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from ridgelib import datasets

from .numeric import default_folds, held_out


def fixed_keys():
    def model(alpha):
        return make_pipeline(StandardScaler(), Ridge(alpha))

    mice, data = datasets.nutrimouse(), datasets.khan(4)
    dha, diets = mice.fatty_acids["C22.6n.3"], np.unique(mice.diet, return_inverse=True)[1]
    errors = {a: held_out(model(a), data.X_train, data.y_train) for a in (2, 20, 200, 2000, 20000)}
    best = min(errors.values(), key=np.mean)
    limit = best.mean() + np.std([best[default_folds(63) == i].mean() for i in range(10)], ddof=1) / 10**0.5
    chosen = max(a for a in errors if errors[a].mean() <= limit)
    predicted = model(chosen).fit(data.X_train, data.y_train).predict(data.X_test)
    lasso = lars_path(scale(data.X_train), data.y_train - data.y_train.mean(), alpha_min=0.1, method="lasso")[
        2
    ]
    return {
        "dha_r2_random": 1 - held_out(model(10), mice.X, dha).mean() / dha.var(),
        "dha_r2_diet": 1 - held_out(model(10), mice.X, dha, diets).mean() / dha.var(),
        "baseline_test_error": (5 * 43**2 + 15 * 20**2) / 63**2 / 20,
        "lowest_cv_error": best.mean(),
        "chosen_lam": chosen,
        "ridge_test_error": np.mean((predicted - data.y_test) ** 2),
        "lasso_genes": int(np.sum(np.abs(lasso[:, -1]) > 1e-12)),
    }
