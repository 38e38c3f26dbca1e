"""URLs under /account/."""

from django.contrib.auth.views import LogoutView
from django.urls import path

from neuroweb.accounts import views

urlpatterns = [
    path("", views.AccountView.as_view(), name="account"),
    path("sign-in/", views.SignInView.as_view(), name="login"),
    path("sign-out/", LogoutView.as_view(), name="logout"),
    path("sign-up/", views.SignUpView.as_view(), name="signup"),
    path("delete/", views.DeleteAccountView.as_view(), name="delete_account"),
]
